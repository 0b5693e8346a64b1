const OWNER = 'REFERENCES draft_owners (id) ON DELETE CASCADE'

export const parcels = `
-- The sessions that have drafts here: this store's own, and those of a host.
CREATE TABLE draft_owners (
  id TEXT PRIMARY KEY,
  own_session TEXT UNIQUE REFERENCES sessions (id) ON DELETE CASCADE,
  host TEXT,
  -- Set for a fork, until the draft that it was made with has been fetched from the host.
  awaited INTEGER NOT NULL DEFAULT 0
);
INSERT INTO draft_owners (id, own_session) SELECT id, id FROM sessions;

-- SQLite cannot change what a column refers to, so these five are made anew.
ALTER TABLE drafts RENAME TO old_drafts;
ALTER TABLE draft_parts RENAME TO old_draft_parts;
ALTER TABLE clips RENAME TO old_clips;
ALTER TABLE clip_audio RENAME TO old_clip_audio;
ALTER TABLE typed_words RENAME TO old_typed_words;

CREATE TABLE drafts (
  session_id TEXT PRIMARY KEY ${OWNER},
  -- Counts the changes to the session's parts and clips.
  revision INTEGER NOT NULL DEFAULT 0,
  buffering INTEGER NOT NULL DEFAULT 0,
  text TEXT NOT NULL DEFAULT '""'
);
CREATE TABLE draft_parts (
  session_id TEXT NOT NULL ${OWNER},
  id TEXT NOT NULL,
  rank INTEGER NOT NULL,
  buffered INTEGER NOT NULL,
  ticked INTEGER NOT NULL DEFAULT 1,
  removed_at INTEGER,
  body TEXT NOT NULL,
  PRIMARY KEY (session_id, id)
);
CREATE TABLE clips (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL ${OWNER},
  body TEXT NOT NULL
);
CREATE TABLE clip_audio (
  clip_id TEXT NOT NULL REFERENCES clips (id) ON DELETE CASCADE,
  pcm BLOB NOT NULL
);
CREATE TABLE typed_words (
  session_id TEXT ${OWNER},
  field TEXT NOT NULL,
  words TEXT NOT NULL
);

-- A row that had lost its session must not fail the upgrade.
INSERT INTO drafts SELECT * FROM old_drafts WHERE session_id IN (SELECT id FROM sessions);
INSERT INTO draft_parts SELECT * FROM old_draft_parts WHERE session_id IN (SELECT id FROM sessions);
INSERT INTO clips SELECT * FROM old_clips WHERE session_id IN (SELECT id FROM sessions) ORDER BY rowid;
INSERT INTO clip_audio SELECT * FROM old_clip_audio WHERE clip_id IN (SELECT id FROM clips) ORDER BY rowid;
INSERT INTO typed_words SELECT * FROM old_typed_words
  WHERE session_id IS NULL OR session_id IN (SELECT id FROM sessions);

DROP TABLE old_drafts;
DROP TABLE old_draft_parts;
DROP TABLE old_clip_audio;
DROP TABLE old_clips;
DROP TABLE old_typed_words;
CREATE INDEX draft_parts_in_order ON draft_parts (session_id, rank);
CREATE UNIQUE INDEX typed_words_by_field ON typed_words (field, coalesce(session_id, ''));

-- Messages to a host's sessions, from Enter until the host's receipt.
CREATE TABLE parcels (
  rank INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  session_id TEXT NOT NULL ${OWNER},
  body TEXT NOT NULL
);

-- A voice note's audio does not go with its message, and is played from here.
CREATE TABLE sent_recordings (
  session_id TEXT NOT NULL ${OWNER},
  file TEXT NOT NULL,
  PRIMARY KEY (session_id, file)
);

-- What became of each parcel that came to this store, so that one which comes again does nothing.
CREATE TABLE receipts (
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  id TEXT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (session_id, id)
);
`
