from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a file does not say for itself. Each is empty unless given."""

    columns: dict[str, str] = field(default_factory=dict)  # role -> header; "" leaves the role out
    event: str = ""  # the kind of rows that name none
    users: str = ""  # the field of the user model that customer ids are matched to
    dates: str = ""  # "day-first" or "month-first"
    date: str = ""  # for rows that have none
    decimal: str = ""  # "." or ","
    scale: str = ""  # of the file's ratings, such as "1-10"
    encoding: str = ""
    sheet: str = ""
