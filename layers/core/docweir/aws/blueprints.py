"""Manages a stack's blueprints in Bedrock Data Automation (BDA), and the projects through which jobs use them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from docweir.aws.client import client, listed
from docweir.errors import Misconfigured, Retry, UsageError
from docweir.model.blocks import Modality
from docweir.model.record import digest

CONTROL = "bedrock-data-automation"
Stage = Literal["DEVELOPMENT", "LIVE"]


@dataclass(frozen=True)
class Blueprints:
    """A stack's blueprints. BDA knows each as `<stack>-<name>`, because names are shared by the whole account."""

    base_project: str
    prefix: str
    max_versions: int
    _projects: dict[tuple[str, ...], str] = field(default_factory=dict)

    def find(self, name: str, stage: Stage) -> str | None:
        """Return the blueprint's ARN, if it has that stage."""
        for blueprint in listed(CONTROL, "list_blueprints", "blueprints", blueprintStageFilter=stage):
            if blueprint.get("blueprintName") == self.prefix + name:
                return str(blueprint["blueprintArn"])
        return None

    def develop(self, name: str, schema: str, modality: Modality = "document") -> str:
        """Make this schema the DEVELOPMENT stage, which no collection uses. Return the blueprint's ARN."""
        in_development = self.find(name, "DEVELOPMENT")
        arn = in_development or self.find(name, "LIVE")
        if arn is None:
            created = client(CONTROL).create_blueprint(
                blueprintName=self.prefix + name, type=modality.upper(), blueprintStage="DEVELOPMENT", schema=schema
            )
            return str(created["blueprint"]["blueprintArn"])
        actual = _modality_of(arn, "DEVELOPMENT" if in_development else "LIVE")
        if actual != modality:
            raise UsageError(
                f"The blueprint {name} is for the modality {actual}, and BDA cannot change that to {modality}. "
                "Give the file another name."
            )
        if not in_development:
            client(CONTROL).copy_blueprint_stage(blueprintArn=arn, sourceStage="LIVE", targetStage="DEVELOPMENT")
        client(CONTROL).update_blueprint(blueprintArn=arn, schema=schema, blueprintStage="DEVELOPMENT")
        return arn

    def promote(self, name: str, schema: str, modality: Modality = "document") -> str:
        """Make this schema LIVE, create a blueprint version from it, and return that version's number."""
        arn = self.develop(name, schema, modality)
        self._check_room_for_version(name, arn)
        client(CONTROL).copy_blueprint_stage(blueprintArn=arn, sourceStage="DEVELOPMENT", targetStage="LIVE")
        created = client(CONTROL).create_blueprint_version(blueprintArn=arn)
        return str(created["blueprint"]["blueprintVersion"])

    def _check_room_for_version(self, name: str, arn: str) -> None:
        """Raise Misconfigured if the blueprint has as many versions as BDA allows.

        BDA itself would refuse the new version only after LIVE has changed.
        """
        entries = listed(CONTROL, "list_blueprints", "blueprints", blueprintArn=arn)
        versions = {entry["blueprintVersion"] for entry in entries if entry.get("blueprintVersion")}
        if len(versions) >= self.max_versions:
            raise Misconfigured(
                f"The blueprint {name} has {len(versions)} versions, which is BDA's quota, so LIVE was not changed. "
                "Delete a version that no collection names, with `aws bedrock-data-automation delete-blueprint "
                f"--blueprint-arn {arn} --blueprint-version N`. If your quota was raised, set BdaQuotas=versions=N."
            )

    def project(self, modality: Modality, names: Sequence[str]) -> str:
        """Return the ARN of a project with these blueprints and the base project's output settings.

        A job could name blueprints directly, but only a project splits packets and gives words a confidence.
        """
        key = (modality, *names)
        if key not in self._projects:
            references = [self._reference(name, modality) for name in names]
            self._projects[key] = self._find_or_create(references, modality)
        return self._projects[key]

    def _reference(self, versioned_name: str, modality: Modality) -> dict[str, str]:
        name, _, version = versioned_name.partition("@")
        arn = self.find(name, "LIVE")
        if not arn:
            raise Misconfigured(f"The blueprint {name} is not LIVE. Run `docweir blueprint promote` on its schema.")
        actual = _modality_of(arn, "LIVE")
        if actual != modality:  # BDA would pass over it in silence
            raise Misconfigured(
                f"The blueprint {name} is for the modality {actual}, but the policy names it for {modality}. "
                "Correct the collection's `parsing`, and run `docweir apply`."
            )
        if version:
            return {"blueprintArn": arn, "blueprintVersion": version}
        return {"blueprintArn": arn, "blueprintStage": "LIVE"}

    def _find_or_create(self, references: list[dict[str, str]], modality: Modality) -> str:
        base = _describe_project(self.base_project)
        settings = {name: base[name] for name in ("standardOutputConfiguration", "overrideConfiguration")}
        if modality in ("document", "image"):
            # Otherwise BDA decides by a picture's content. It may take a photo of an invoice for an image.
            settings["overrideConfiguration"]["modalityRouting"] = dict.fromkeys(("jpeg", "png"), modality.upper())
        name = self.prefix + digest(references, settings)
        arn = _find_project(name)
        if arn is None:
            if references:
                settings["customOutputConfiguration"] = {"blueprints": references}
            created = client(CONTROL).create_data_automation_project(projectName=name, projectStage="LIVE", **settings)
            arn = str(created["projectArn"])
        status = _describe_project(arn)["status"]
        if status == "FAILED":
            raise Misconfigured(f"BDA could not create project {name}. Check its blueprints' versions, and delete it.")
        if status != "COMPLETED":
            raise Retry(f"The project {name} is not ready yet.")
        return arn


def _modality_of(arn: str, stage: Stage) -> str:
    blueprint = client(CONTROL).get_blueprint(blueprintArn=arn, blueprintStage=stage)["blueprint"]
    return str(blueprint["type"]).lower()


def _find_project(name: str) -> str | None:
    for project in listed(CONTROL, "list_data_automation_projects", "projects", resourceOwner="ACCOUNT"):
        if project.get("projectName") == name:
            return str(project["projectArn"])
    return None


def _describe_project(arn: str) -> Any:
    return client(CONTROL).get_data_automation_project(projectArn=arn)["project"]
