class Error(Exception):
    """What Billow raises. `code` names the kind, such as "invalid_data" or "no_device"."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(code, message, fix)
        self.code = code
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.message}. Fix: {self.fix}"
