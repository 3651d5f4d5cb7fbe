-- The database that the first release wrote in a real run, dumped with its paths made neutral.
BEGIN TRANSACTION;
CREATE TABLE report_details (
    id TEXT PRIMARY KEY REFERENCES reports (id) ON DELETE CASCADE,
    status TEXT,
    source TEXT,
    tool_output TEXT,
    cells JSON_TEXT,
    sources JSON_TEXT,   -- Earlier cells whose functions ran.
    outputs JSON_TEXT
);
INSERT INTO "report_details" VALUES('6bbc5fd1-cba5-4e69-bcd3-6cce5034eb4e','ok','rest(1.0); print(''é slow'')','','[{"source":"rest(1.0); print(''é slow'')","execution_count":2,"cell_id":"c1","started":"2026-12-25T19:35:53.696921Z","ended":"2026-12-25T19:35:54.710602Z"}]','["import time\ndef rest(seconds):\n    time.sleep(seconds)"]','[{"output_type":"stream","name":"stdout","text":"é slow\n"}]');
INSERT INTO "report_details" VALUES('b26665f6-0757-419d-993d-e3e921307a91','ok','rest(0.2); print(''é quick'')','','[{"source":"rest(0.2); print(''é quick'')","execution_count":3,"cell_id":"c1","started":"2026-12-25T19:35:59.876740Z","ended":"2026-12-25T19:36:00.088123Z"}]','["import time\ndef rest(seconds):\n    time.sleep(seconds)"]','[{"output_type":"stream","name":"stdout","text":"é quick\n"}]');
INSERT INTO "report_details" VALUES('0b5bc505-205b-42e5-a486-dc24734a3f0b',NULL,'%%nsys -o magic
rest(0.1)','','[{"source":"%%nsys -o magic\nrest(0.1)","execution_count":4,"cell_id":null,"started":"2026-12-25T19:36:03.334419Z","ended":"2026-12-25T19:36:03.440527Z"}]','["import time\ndef rest(seconds):\n    time.sleep(seconds)"]',NULL);
INSERT INTO "report_details" VALUES('699d733a-da49-4afd-9fcd-4838f214abf3','error','1 / 0','','[{"source":"1 / 0","execution_count":5,"cell_id":null,"started":"2026-12-25T19:36:06.220535Z","ended":"2026-12-25T19:36:06.565302Z"}]','[]','[{"output_type":"error","ename":"ZeroDivisionError","evalue":"division by zero","traceback":["\u001B[31m---------------------------------------------------------------------------\u001B[39m","\u001B[31mZeroDivisionError\u001B[39m                         Traceback (most recent call last)","\u001B[36mCell\u001B[39m\u001B[36m \u001B[39m\u001B[32mIn[5]\u001B[39m\u001B[32m, line 1\u001B[39m\n\u001B[32m----> \u001B[39m\u001B[32m1\u001B[39m \u001B[32m1\u001B[39m / \u001B[32m0\u001B[39m\n","\u001B[31mZeroDivisionError\u001B[39m: division by zero"]}]');
INSERT INTO "report_details" VALUES('208dd2e5-fc70-44b1-b888-c0863d1ab2b0',NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "reports" VALUES(1,'6bbc5fd1-cba5-4e69-bcd3-6cce5034eb4e','nsys','/home/user/work/reports/slow.nsys-rep','slow.nsys-rep','2026-12-25T19:35:53.254637Z','ready','ready','api',NULL,NULL,'9257c951-1673-4fcb-a0a2-41050d104a20','train.ipynb','c1','85a3330c9cab7c8b0868e31be8f7d66ac968e5f53c600600989881120b76e8a0',NULL,'rest(1.0); print(''é slow'')','["--trace=nvtx","--sample=none"]','true',NULL);
INSERT INTO "reports" VALUES(3,'b26665f6-0757-419d-993d-e3e921307a91','nsys','/home/user/work/reports/quick.nsys-rep','quick.nsys-rep','2026-12-25T19:35:59.499301Z','ready','ready','api',NULL,NULL,'9257c951-1673-4fcb-a0a2-41050d104a20','train.ipynb','c1','85a3330c9cab7c8b0868e31be8f7d66ac968e5f53c600600989881120b76e8a0','6bbc5fd1-cba5-4e69-bcd3-6cce5034eb4e','rest(0.2); print(''é quick'')','["--trace=nvtx","--sample=none"]','true',NULL);
INSERT INTO "reports" VALUES(5,'0b5bc505-205b-42e5-a486-dc24734a3f0b','nsys','/home/user/work/reports/magic.nsys-rep','magic.nsys-rep','2026-12-25T19:36:03.009999Z','ready','ready','magic',NULL,NULL,'9257c951-1673-4fcb-a0a2-41050d104a20',NULL,NULL,'a782afe56122a9fb9429efc9c279204292b35df6f8a2da31b05c2d4c051548c9',NULL,'%%nsys -o magic
rest(0.1)','["--trace=nvtx","--sample=none"]','true',NULL);
INSERT INTO "reports" VALUES(7,'699d733a-da49-4afd-9fcd-4838f214abf3','nsys','/home/user/work/reports/deleted.nsys-rep','deleted.nsys-rep','2026-12-25T19:36:05.896118Z','ready','ready','api',NULL,NULL,'9257c951-1673-4fcb-a0a2-41050d104a20',NULL,NULL,'46f47735c275019f5d8da58ba8bdfb33c9e4e06880c1816e964914f22fb2a195',NULL,'1 / 0','["--trace=nvtx","--sample=none"]','true',NULL);
INSERT INTO "reports" VALUES(9,'208dd2e5-fc70-44b1-b888-c0863d1ab2b0','nsys','/home/user/work/opened.sqlite','opened.sqlite','2026-12-25T19:36:10.200618Z','ready','ready','file',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "settings" VALUES('nsys.args','"-t nvtx --sample=none"');
INSERT INTO "settings" VALUES('outputDirectory','"reports"');
INSERT INTO "settings" VALUES('ui.turnPassword','"s3cret"');
INSERT INTO "settings" VALUES('ui.turnPort','3479');
CREATE INDEX reports_by_file ON reports (file);
CREATE INDEX reports_by_cell ON reports (cell_key) WHERE cell_key IS NOT NULL;
CREATE INDEX reports_by_owner ON reports (owner) WHERE owner IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('reports',9);
COMMIT;
PRAGMA user_version = 1;
