"""Bedrock Data Automation: jobs, blueprints and projects. Pictures and recordings get real replies if there are any."""

import json
import uuid
from datetime import UTC, datetime

from tests.doubles.jobs import SAMPLES, Jobs, page_texts
from tests.doubles.server import ServiceError, invalid

ARN = "arn:aws:bedrock:us-east-1:000000000000"
PROJECT = f"{ARN}:data-automation-project/base-project-1"
CROP = b"the picture of a figure"
_MODALITIES = {"png": "image", "jpeg": "image", "wav": "audio", "mp3": "audio", "flac": "audio", "mp4": "video"}
_EVENTS = {
    "Success": "Succeeded",
    "ClientError": "Failed With Client Error",
    "ServiceError": "Failed With Service Error",
}
MAX_VERSIONS = 10
_BOX = {"left": 0.1, "top": 0.1, "width": 0.5, "height": 0.1}


class Bda(Jobs):
    services = ("bedrock-data-automation-runtime", "bedrock-data-automation")
    REFUSED, FULL = "ClientError", "ServiceQuotaExceededException"

    def __init__(self, s3, announce=lambda message: None, samples=SAMPLES):
        super().__init__(s3, announce)
        self.samples = samples / "bda" if samples and samples.is_dir() else None
        self.harms = []  # the moderation labels of every image and recording
        self.takes_pictures_for = "image"  # unless a project says how to read them
        self.blueprints = {}  # by ARN: the name, and a schema for each stage and version
        base = {"standardOutputConfiguration": {}, "overrideConfiguration": {"document": {}}}
        self.projects = {PROJECT: base | {"projectName": "base"}}

    def resource(self, request):
        project = request.get("dataAutomationConfiguration", {}).get("dataAutomationProjectArn")
        named = request.get("invocationArn") or request.get("projectArn") or request.get("blueprintArn")
        return project or named or "*"

    # Jobs

    def invoke_data_automation_async(self, request):
        if ("blueprints" in request) == ("dataAutomationConfiguration" in request):
            raise invalid("Give either a project or blueprints.")
        if request["dataAutomationProfileArn"] != f"{ARN}:data-automation-profile/us.data-automation-v1":
            raise invalid("The provided ARN is invalid for the service region.")
        self._schemas(request)
        bucket, key = request["inputConfiguration"]["s3Uri"].split("/", 3)[2:]
        job = self._start(request["clientToken"], request, bucket, key, "ValidationException")
        return {"invocationArn": f"{ARN}:data-automation-invocation/{job.id}"}

    def get_data_automation_status(self, request):
        job = self._job(request["invocationArn"].rpartition("/")[2], "ResourceNotFoundException")
        if job.status == "Success":
            return {"status": job.status, "outputConfiguration": {"s3Uri": f"{_folder(job)}/job_metadata.json"}}
        if job.status:
            return {"status": job.status, "errorMessage": job.message}
        if job.ends_when_polled:
            self.finish(job)
        return {"status": "InProgress"}

    def _announce(self, job):
        if (
            job.request.get("notificationConfiguration", {})
            .get("eventBridgeConfiguration", {})
            .get("eventBridgeEnabled")
        ):
            detail = {"job_id": job.id, "input_s3_object": {"s3_bucket": job.bucket, "name": job.key}}
            kind = f"Bedrock Data Automation Job {_EVENTS[job.status]}"
            self.announce({"source": "aws.bedrock", "detail-type": kind, "detail": detail})

    def _succeed(self, job):
        def write(name, content):
            uri = f"{_folder(job)}/{name}"
            bucket, key = uri.split("/", 3)[2:]
            self.s3.put_object(
                Bucket=bucket, Key=key, Body=content if isinstance(content, bytes) else json.dumps(content)
            )
            return uri

        write("0/.s3_access_check", b"")
        modality, schemas = self._modality(job), self._schemas(job.request, self._modality(job))
        if modality == "image" and page_texts(job.body) and len(job.body) > 5 * 2**20:
            raise ValueError("The image is too large.")
        segments = []
        if modality != "document":
            scene = self.scene(modality)
            if self.harms:
                labels = self.harms if modality == "image" else [{"moderation_categories": self.harms}]
                scene[modality]["content_moderation"] = labels
            segments.append({"standard_output_path": write("0/standard_output/0/result.json", scene)})
            for name, schema in schemas.items():
                segments[-1]["custom_output_path"] = write("0/custom_output/0/result.json", _inferred(name, schema))
        texts = page_texts(job.body) if modality == "document" else []
        size = 1 if schemas else 20  # a packet's parts are a page each
        for number, start in enumerate(range(0, len(texts), size)):
            crop = write(f"0/standard_output/{number}/assets/figure.png", CROP)
            result = self._pages(dict(list(enumerate(texts))[start : start + size]), crop)
            segments.append({"standard_output_path": write(f"0/standard_output/{number}/result.json", result)})
            for name, schema in schemas.items():
                if schema["class"].lower() in texts[start].lower():
                    custom = self._fields(name, schema, texts[start], start)
                    segments[-1]["custom_output_path"] = write(f"0/custom_output/{number}/result.json", custom)
        write("job_metadata.json", {"job_id": job.id, "output_metadata": [{"segment_metadata": segments}]})
        return "Success"

    def _modality(self, job):
        extension = job.key.rpartition(".")[2]
        if _MODALITIES.get(extension) != "image":
            return _MODALITIES.get(extension, "document")
        project = self.projects.get(job.request.get("dataAutomationConfiguration", {}).get("dataAutomationProjectArn"))
        routing = project["overrideConfiguration"].get("modalityRouting", {}) if project else {}
        return routing.get(extension, self.takes_pictures_for).lower()

    def scene(self, modality):
        if self.samples:
            return json.loads((self.samples / modality / "result.json").read_bytes())
        span = {"start_timestamp_millis": 1000, "end_timestamp_millis": 4000}
        speech = [span | {"text": "The ferry leaves at noon.", "speaker": {"speaker_label": "spk_0"}}]
        return {
            "metadata": {"semantic_modality": modality.upper()},
            modality: {"summary": "A harbour with a ferry.", "iab_categories": [{"category": "Travel"}]},
        } | {"audio": {"audio_segments": speech}, "video": {"chapters": [span | {"audio_segments": speech}]}}.get(
            modality, {}
        )

    def _pages(self, texts, crop):
        elements, words = [], []
        for index, text in texts.items():
            place = {"locations": [{"page_index": index, "bounding_box": _BOX}]}
            elements.append(place | {"type": "TEXT", "sub_type": "PARAGRAPH", "representation": {"text": text}})
            words += [place | {"text": word, "confidence": self.confidence} for word in text.split()]
        elements.append(place | {"type": "FIGURE", "summary": "A round stamp.", "crop_images": [crop]})
        facts = {"semantic_modality": "DOCUMENT", "start_page_index": min(texts), "end_page_index": max(texts)}
        return {"metadata": facts, "elements": elements, "text_words": words}

    def _fields(self, name, schema, text, index):
        """A field's value is the word after its name, as in "total: 12"."""
        words = text.split()
        values = {key: words[words.index(f"{key}:") + 1] if f"{key}:" in words else "" for key in schema["properties"]}
        leaf = {"confidence": self.confidence, "geometry": [{"page": index + 1, "boundingBox": _BOX}]}
        return {
            "matched_blueprint": {"name": name, "confidence": 1},
            "split_document": {"page_indices": [index]},
            "inference_result": values,
            "explainability_info": [{key: leaf | {"value": value} for key, value in values.items()}],
        }

    def _schemas(self, request, modality=None):
        """Return the schemas of the job's blueprints for this modality. BDA passes over the others."""
        references = request.get("blueprints")
        if not references:
            project = self.projects[request["dataAutomationConfiguration"]["dataAutomationProjectArn"]]
            references = project.get("customOutputConfiguration", {}).get("blueprints", [])
        schemas = {}
        for reference in references:
            blueprint = self.blueprints[reference["blueprintArn"]]
            [which] = [value for key, value in reference.items() if key != "blueprintArn"]
            schema = json.loads(_stage(blueprint, which))
            if blueprint["type"].lower() == modality:
                schemas[blueprint["name"]] = schema
        return schemas

    # Blueprints and projects. Listings come one to a page.

    def create_blueprint(self, request):
        if any(known["name"] == request["blueprintName"] for known in self.blueprints.values()):
            raise ServiceError("ConflictException", "A blueprint has this name already.")
        arn = f"{ARN}:blueprint/{uuid.uuid4()}"
        self.blueprints[arn] = {"name": request["blueprintName"], "type": request["type"]}
        self.blueprints[arn][request["blueprintStage"]] = request["schema"]
        return self._blueprint(arn)

    def get_blueprint(self, request):
        schema = _stage(self.blueprints[request["blueprintArn"]], request["blueprintStage"])
        return self._blueprint(request["blueprintArn"], schema=schema)

    def update_blueprint(self, request):
        _stage(self.blueprints[request["blueprintArn"]], request["blueprintStage"])
        self.blueprints[request["blueprintArn"]][request["blueprintStage"]] = request["schema"]
        return self._blueprint(request["blueprintArn"])

    def copy_blueprint_stage(self, request):
        blueprint = self.blueprints[request["blueprintArn"]]
        blueprint[request["targetStage"]] = _stage(blueprint, request["sourceStage"])
        return {}

    def create_blueprint_version(self, request):
        blueprint = self.blueprints[request["blueprintArn"]]
        version = str(1 + sum(map(str.isdigit, blueprint)))
        if int(version) > MAX_VERSIONS:
            raise ServiceError("ServiceQuotaExceededException", "The blueprint has too many versions.")
        blueprint[version] = _stage(blueprint, "LIVE")
        return self._blueprint(request["blueprintArn"], blueprintVersion=version)

    def list_blueprints(self, request):
        if "blueprintArn" in request:
            arn = request["blueprintArn"]
            versions = [name for name in self.blueprints[arn] if name.isdigit()]
            return _page(request, "blueprints", [{"blueprintArn": arn, "blueprintVersion": each} for each in versions])
        staged = {arn: known for arn, known in self.blueprints.items() if request["blueprintStageFilter"] in known}
        found = [{"blueprintArn": arn, "blueprintName": known["name"]} for arn, known in staged.items()]
        return _page(request, "blueprints", found)

    def create_data_automation_project(self, request):
        references = request.get("customOutputConfiguration", {}).get("blueprints", [])
        types = [self.blueprints[reference["blueprintArn"]]["type"] for reference in references]
        if any(types.count(kind) > 1 for kind in ("IMAGE", "AUDIO", "VIDEO")):
            raise invalid("A project takes one blueprint for each of images, audio and video.")
        arn = f"{ARN}:data-automation-project/{uuid.uuid4()}"
        self.projects[arn] = {name: value for name, value in request.items() if name != "clientToken"}
        return {"projectArn": arn, "status": "IN_PROGRESS"}

    def get_data_automation_project(self, request):
        project = self.projects[request["projectArn"]]
        return {"project": project | _times() | {"projectArn": request["projectArn"], "status": "COMPLETED"}}

    def list_data_automation_projects(self, request):
        found = [{"projectArn": arn, "projectName": known["projectName"]} for arn, known in self.projects.items()]
        return _page(request, "projects", found)

    def _blueprint(self, arn, **more):
        known = self.blueprints[arn]
        described = {"blueprintName": known["name"], "type": known["type"], "schema": known.get("DEVELOPMENT")}
        return {"blueprint": described | _times() | {"blueprintArn": arn} | more}


def _inferred(name, schema):
    """Return the custom output of a picture or a recording. A text's value is its first choice, or its field's name."""
    whole, chapter, frame = {}, {}, {}
    for key, field in schema["properties"].items():
        text = field.get("enum", [key])[0]
        value = {"boolean": True, "number": 1, "array": [text]}.get(field.get("type"), text)
        if "$ref" in field.get("items", {}):
            frame[key] = [{"label": text, "confidence": 0.9, "bounding_box": _BOX}]
        elif field.get("granularity") == ["chapter"]:
            chapter[key] = value
        else:
            whole[key] = value
    reply = {"matched_blueprint": {"name": name, "confidence": 1}, "inference_result": whole}
    if chapter or frame:
        reply["chapters"] = [{"inference_result": chapter, "frames": [{"inference_result": frame}] * 2}] * 2
    return reply


def _folder(job):
    return f"{job.request['outputConfiguration']['s3Uri']}/{job.id}"


def _stage(blueprint, which):
    if which not in blueprint:
        raise ServiceError("ResourceNotFoundException", f"The blueprint has no {which}.")
    return blueprint[which]


def _times():
    return dict.fromkeys(("creationTime", "lastModifiedTime"), datetime.now(UTC))


def _page(request, member, found):
    start = int(request.get("nextToken", 0))
    following = {"nextToken": str(start + 1)} if start + 1 < len(found) else {}
    return {member: [each | {"creationTime": datetime.now(UTC)} for each in found[start : start + 1]]} | following
