"""Synthetic exports whose tables are made by nsys itself, for what no public report shows."""

import sqlite3
import subprocess

from support.exports import Export


def nsys_schema(nsys, folder):
    """Gives {table: its CREATE statement}, from an export in which nsys wrote every table."""
    quiet = {"cwd": folder, "check": True, "capture_output": True}
    record = ["profile", "--trace=none", "--sample=none", "--cpuctxsw=none", "--output=run", "true"]
    subprocess.run([nsys, *record], **quiet)
    subprocess.run([nsys, "export", "--type=sqlite", "--lazy=false", "run.nsys-rep"], **quiet)
    db = sqlite3.connect(folder / "run.sqlite")
    schema = dict(db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'"))
    db.close()
    return schema


class FullExport(Export):
    """Takes rows for any of nsys's tables. A column that a row needs and lacks gets zero."""

    def __init__(self, path, schema, **options):
        self.schema = schema
        super().__init__(path, **options)

    def insert(self, table, **row):
        if table in self.schema:
            if table not in self._tables:
                self._tables.add(table)
                self.db.execute(self.schema[table])
            columns = self.db.execute(f"PRAGMA table_info({table})")
            row = {name: 0 for _, name, _, needed, *_ in columns if needed} | row
        super().insert(table, **row)
