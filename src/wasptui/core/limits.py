"""The sizes and times past which input is refused. docs/limits.md lists them for users."""

MB = 1024 * 1024

FILE_BYTES = 20 * MB
BODY_BYTES = 200 * MB
NESTING = 100
PATTERN_SECONDS = 2.0
REDIRECTS = 20
JUDGE_CHARACTERS = 200_000
