-- The new name also stops a replica of an earlier release from saving a pool, and so from beginning a change.
ALTER TABLE pools RENAME COLUMN successor_name TO next_name;

CREATE INDEX runs_open ON runs (cluster, pool, seq) WHERE finished_at IS NULL;
