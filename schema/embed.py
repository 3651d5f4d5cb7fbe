"""Prints the settings' schema and the migrations as C, for server/store/embedded.h."""

import sys
from pathlib import Path


def literal(path: str) -> str:
    """A file's bytes as a C array that ends in a zero."""
    numbers = ",".join(map(str, Path(path).read_bytes() + b"\0"))
    return f"(const char *)(const unsigned char[]){{{numbers}}}"


def main(settings: str, *migrations: str) -> None:
    scripts = ", ".join(map(literal, migrations))
    sys.stdout.write(
        '#include "store/embedded.h"\n'
        f"const char *const embedded_settings_schema = {literal(settings)};\n"
        f"const char *const embedded_migrations[] = {{{scripts}}};\n"
        f"const int embedded_migration_count = {len(migrations)};\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
