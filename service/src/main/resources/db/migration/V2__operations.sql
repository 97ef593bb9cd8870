-- Coordinators that share this id share the catalog, and so may take the store over from each other.
ALTER TABLE cluster ADD COLUMN catalog_id BIGINT NOT NULL DEFAULT 0;

-- Where the active coordinator listens. A standby passes connections on to it.
ALTER TABLE cluster ADD COLUMN url TEXT NOT NULL DEFAULT '';

-- The node's Drain record, while it is being drained.
ALTER TABLE nodes ADD COLUMN drain TEXT;

-- The detail is a Token record. The token itself is kept nowhere.
CREATE TABLE tokens (
    name   TEXT PRIMARY KEY,
    hash   TEXT NOT NULL UNIQUE,
    detail TEXT NOT NULL
);

UPDATE incarnations SET detail = REPLACE(detail, '"identity":{', '"identity":{"startedAt":"1970-01-01T00:00:00Z",');
