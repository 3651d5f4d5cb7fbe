-- The user's own choices. `key` is dotted, such as "nsys.args"; `value` is JSON.
CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- What a list of reports shows. Columns declared JSON_TEXT hold JSON.
CREATE TABLE reports (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    tool TEXT NOT NULL,
    file TEXT NOT NULL,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    state TEXT NOT NULL,
    index_state TEXT NOT NULL DEFAULT 'none',
    origin TEXT NOT NULL,
    owner TEXT,          -- The Jupyter server that is still writing it.
    contents_path TEXT,  -- Its path in a contents manager that is not the local disk.
    kernel_id TEXT,
    notebook TEXT,
    cell_id TEXT,
    cell_key TEXT,       -- Equal for captures of the same cell.
    previous_id TEXT,
    excerpt TEXT,        -- The start of `source`.
    args JSON_TEXT,
    synced JSON_TEXT,
    error JSON_TEXT
);
CREATE INDEX reports_by_file ON reports (file);
CREATE INDEX reports_by_cell ON reports (cell_key) WHERE cell_key IS NOT NULL;
CREATE INDEX reports_by_owner ON reports (owner) WHERE owner IS NOT NULL;

-- The bulky part of a report, apart so that listing stays quick.
CREATE TABLE report_details (
    id TEXT PRIMARY KEY REFERENCES reports (id) ON DELETE CASCADE,
    status TEXT,
    source TEXT,
    tool_output TEXT,
    cells JSON_TEXT,
    sources JSON_TEXT,   -- Earlier cells whose functions ran.
    outputs JSON_TEXT
);
