"""Size limits above which input is rejected. docs/settings.md lists them."""

MAX_QUESTION_LENGTH = 400_000
MAX_INPUT_BYTES = 10_000_000
MAX_RESULT_LENGTH = 20_000
MAX_REPLY_LENGTH = 1_000_000
MAX_CALLS_PER_STEP = 64
