"""What each setup check is given, and what it reports."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from docweir.model import embedding

# Every parameter of the template. Those that a check reads have their defaults, and the others are empty.
PARAMETERS = {
    "Architecture": "",
    "SyncSeconds": "",
    "CheckSchedule": "",
    "ReconcileSchedule": "",
    "DailyDollars": "",
    "Parser": "auto",
    "BdaQuotas": "",
    "ModelId": "auto",
    "EmbeddingModel": embedding.DEFAULT,
    "VectorStore": "s3vectors",
    "IndexRoute": "chunker",
    "NativeSources": "none",
    "NativeChunking": "",
    "NativePrompt": "",
    "SecondVectorStore": "none",
    "SecondEmbeddingModel": embedding.DEFAULT,
    "SecondIndexRoute": "chunker",
    "SecondKmsKeyArn": "",
    "AllowBlankSearch": "",
    "ExistingInbox": "",
    "ExistingKnowledgeBase": "",
    "KnowledgeBaseLogs": "",
    "KmsKeyArn": "",
    "EndpointIssuer": "",
    "EndpointAudience": "",
    "EndpointClaims": "",
    "EndpointRequestsPerSecond": "",
}


@dataclass(frozen=True)
class Setup:
    """The parameters to check, and the account and Region to check them in."""

    parameters: Mapping[str, str]
    partition: str
    region: str
    account: str
    stack: str

    def __getitem__(self, name: str) -> str:
        return self.parameters[name]

    @property
    def native(self) -> set[str]:
        """The names of the native data sources."""
        return set(self["NativeSources"].split("+")) - {"none"}

    @property
    def second(self) -> "Setup | None":
        """Return a copy with the second index's parameters in place of the first's, or None if there is just one."""
        if self["SecondVectorStore"] == "none":
            return None
        parameters = {name: self[f"Second{name}"] for name in ("VectorStore", "EmbeddingModel", "IndexRoute")}
        key = "" if self["SecondKmsKeyArn"] == "none" else self["SecondKmsKeyArn"]
        parameters |= {"KmsKeyArn": key, "ExistingKnowledgeBase": ""}
        return replace(self, parameters={**self.parameters, **parameters})

    @property
    def makes_s3_vectors(self) -> bool:
        return self["VectorStore"] == "s3vectors" and not self["ExistingKnowledgeBase"]


class Note(str):
    """A message that is worth knowing, but does not fail the check."""

    __slots__ = ()


Messages = Iterator[str]  # each message is a Note, or else a fault together with its fix
Check = Callable[[Setup], Messages]
Checks = Iterator[tuple[str, Check]]  # each with the name that the report shows
