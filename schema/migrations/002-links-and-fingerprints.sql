-- The absolute name under Jupyter's root that leads to `file` through a link, if it takes one.
ALTER TABLE reports ADD COLUMN link TEXT;
-- Of a capture's file, as its manifest has it. Null until it has had a manifest.
ALTER TABLE reports ADD COLUMN fingerprint TEXT;
