"""The errors that users can put right."""


class RadioMapError(Exception):
    """A mistake or a limit, with a message that says what to do about it."""


class LogError(RadioMapError):
    """A log that cannot be read, or not without guessing."""


class DatabaseError(RadioMapError):
    """The database failed or could not be reached. The same call may succeed later."""


class NotFoundError(RadioMapError):
    """A database, snapshot, model or other named thing that does not exist."""
