"""What a conversion leaves behind."""

from collections.abc import Collection

from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.serialize import document_of


class Losses:
    """One line for each kind of loss, however many fields share it."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def add(self, what: str, field: str = "") -> None:
        self._places.setdefault(what, {})[field] = None

    def add_all_but(
        self, contract: DatasetContract, keys: Collection[str], field_keys: Collection[str]
    ) -> None:
        """A writer lists what it keeps, so a key that contracts gain later cannot vanish unmentioned."""
        for key, value in document_of(contract).items():
            if key in ("guarantees", "meta"):
                for part in (f"{key}.{name}" for name in value):
                    if key not in keys and part not in keys:
                        self.add(f"`{part}`")
            elif key not in keys:
                self.add(f"`{key}`")
        for path, field in contract.all_fields():
            for key, value in document_of(field).items():
                for part in (f"meta.{name}" for name in value) if key == "meta" else (key,):
                    if key not in field_keys and part not in field_keys:
                        self.add(f"`{part}`", path)

    def lines(self) -> list[str]:
        return [
            f"{what}: {', '.join(filter(None, fields))}" if any(fields) else what
            for what, fields in self._places.items()
        ]
