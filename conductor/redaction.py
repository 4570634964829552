"""Keeps the passwords of URLs out of logs and errors."""

import re

# Greedy up to the last @, since people leave @ and / unescaped in passwords. A ; before a scheme starts another URL.
_USERINFO = re.compile(r"(://[^\s:/@]*:)(?:(?!;[a-z+]+://)\S)*@")
_PARAMETER = re.compile(r"([?&;][\w.-]*(?:password|passwd|secret|token)=)[^\s&;]*", re.IGNORECASE)


def redact(text: str) -> str:
    return _PARAMETER.sub(r"\1***", _USERINFO.sub(r"\1***@", text))
