"""Making a crontab's text fit to be shown."""

import re

MASK = "***"

_SURROGATE = re.compile("[\ud800-\udfff]")


def readable(text: str) -> str:
    """Valid Unicode: bytes that were not UTF-8 are shown as Latin-1."""
    if text.isascii():
        return text
    return _SURROGATE.sub(lambda m: chr(ord(m[0]) - 0xDC00) if "\udc80" <= m[0] <= "\udcff" else "\ufffd", text)


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control and invisible characters are spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c == "\t" else ascii(c)[1:-1] for c in readable(text))


def quote(word: str) -> str:
    """A word of a crontab, for a message. What follows `=` may be a secret, and is left out."""
    name, equals, _ = mask_passwords(word[:200]).partition("=")
    return f"'{printable(name[:40])}{equals}{'...' if equals or len(name) > 40 else ''}'"


# Each pattern has the text to keep as group 1; the rest of the match is the password. Repeats are bounded or
# possessive, so that no command takes long.
_WORD = r"""(?:'[^']{0,500}+'|"[^"]{0,500}+"|\\.|[^\s'"\\;&|<>)`])++"""
_VALUE = rf"""(?!["']?(?:\$[A-Za-z_{{(]|`))(?:{_WORD}|['"]\S++)"""  # `$NAME` and `$(cat file)` give nothing away
_SECRET = r"(?:password|passwd|passphrase|(?<![a-z])pass|[_-]pwd?|secret|token|credentials?|(?:api|access|secret|private|auth|[_-])key)"  # noqa: E501
_SHORT_FLAGS = (
    (r"mysql\w{0,20}|mariadb[\w-]{0,20}|mydumper|xtrabackup|innobackupex|7z[ar]?|rar", r"-p"),
    (r"sshpass|mongo\w{0,20}|docker login", r"-p\s*+"),
    (r"redis-cli|valkey-cli", r"-a\s++"),
    (r"ldap\w{1,20}", r"-w\s*+"),
    (r"zip|unzip|sqlcmd|ipmitool|mosquitto_[ps]ub", r"-P\s*+"),
    (r"curl|lftp|smbclient", r"""(?:-[A-Za-z]{0,8}[uU]\s*+|--(?:proxy-)?user[\s=]++)[^\s:,'"]{0,200}+[:,]"""),
)
_PASSWORDS = tuple(
    re.compile(pattern)
    for pattern in (
        r"""(://[^\s/:'"]{0,200}+:)(?!\$[A-Za-z_{(])[^\s/]{1,500}(?=@)""",
        r"""(://)[\w-]{20,500}+(?=@)""",
        r"""(?i)((?:authorization|x-[\w-]{0,40}(?:key|token|secret)|private-token|api-?key):\s*+"""
        r"""(?:(?:bearer|basic|token|digest)\s++)?+)(?!\$)[^\s'"]++""",
        rf"""(?i)([?&][\w-]{{0,40}}?(?:{_SECRET}|key|pwd|auth|sig|signature)=)(?!\$)[^\s&'";|<>)]++""",
        rf"""(?i)({_SECRET}\\?"\s*+:\s*+\\?")[^"\\]++""",
        rf"""(?i)({_SECRET}=)(?!\*\*\*){_VALUE}""",
        rf"""(?i)(\s--?[\w-]{{0,40}}?{_SECRET}\s++)(?![-/]){_VALUE}""",
        r"""(?i)(\s-pass(?:in|out)?\s++['"]?pass:)[^\s'"]++""",
        r"""(hooks\.slack\.com/services/|/api/webhooks/|api\.telegram\.org/bot)[\w/:-]++""",
        r"""(\bcurl\b[^;|]{0,500}?\s(?:-[A-Za-z]{0,8}u\s*+|--user[\s=]++)['"][^:'"]{0,200}+:)(?!\$)[^'"]++""",
        *(rf"(\b(?:{tools})\b[^;|]{{0,500}}?\s{flag}){_VALUE}" for tools, flag in _SHORT_FLAGS),
    )
)
_WORTH_A_LOOK = re.compile(r"[-=:]")


def mask_passwords(text: str) -> str:
    """Hides the passwords that are evident in a command. One that looks like any other argument stays."""
    if _WORTH_A_LOOK.search(text):
        for pattern in _PASSWORDS:
            text = pattern.sub(lambda match: match[1] + MASK, text)
    return text
