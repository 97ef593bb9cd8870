-- One set of SQL for SQLite and PostgreSQL. The coordinator reads all of it at its start and then only writes, so
-- what it never searches by is JSON: the Row records of Job, Incarnation and Epoch.

CREATE TABLE cluster (
    term     BIGINT NOT NULL,
    store_id TEXT   NOT NULL
);

-- The nodes that are up. A coordinator that starts waits for them to report.
CREATE TABLE nodes (
    name TEXT PRIMARY KEY
);

CREATE TABLE jobs (
    name   TEXT PRIMARY KEY,
    detail TEXT NOT NULL
);

-- Each job's newest incarnation.
CREATE TABLE incarnations (
    job    TEXT PRIMARY KEY REFERENCES jobs (name) ON DELETE CASCADE,
    detail TEXT NOT NULL
);

CREATE TABLE epochs (
    job    TEXT   NOT NULL REFERENCES jobs (name) ON DELETE CASCADE,
    epoch  BIGINT NOT NULL,
    detail TEXT   NOT NULL,
    PRIMARY KEY (job, epoch)
);
