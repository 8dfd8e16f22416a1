"""The bytes of a file or pipe as text."""

lazy import chardet

RARE_ENCODINGS = ("koi8-r", "koi8-u")  # short Western texts are mistaken for these


def decode_text(data: bytes) -> str:
    """Return `data` as text in its detected encoding, with line feeds as line ends."""
    detection = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        compat_names=False,
        exclude_encodings=RARE_ENCODINGS,
    )
    text = data.decode(detection["encoding"] or "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
