from semantic_lineage.problems import SemanticError


class DeliveryError(SemanticError):
    """A channel did not take a message. Unless the refusal is final, a later run tries again."""

    def __init__(self, reason: str, *, is_final: bool = False) -> None:
        super().__init__(reason)
        self.is_final = is_final
