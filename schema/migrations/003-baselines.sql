-- Whether a cell of the capture failed, was interrupted or was cut off. It is then no baseline.
ALTER TABLE reports ADD COLUMN unfinished INTEGER NOT NULL DEFAULT 0;
UPDATE reports SET unfinished = 1
    WHERE id IN (SELECT id FROM report_details WHERE status IN ('error', 'interrupted'));
-- Whether it is its cell's baseline. At most one report of a `cell_key` is.
ALTER TABLE reports ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
-- When a file that was only opened was recorded. Null until it has been read.
ALTER TABLE reports ADD COLUMN recorded TEXT;
