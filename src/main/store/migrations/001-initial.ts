// Text is stored as JSON throughout, which keeps half a surrogate pair intact.
export const initial = `
CREATE TABLE workspaces (
  path TEXT PRIMARY KEY,
  name TEXT NOT NULL
);

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  workspace TEXT NOT NULL REFERENCES workspaces (path),
  status TEXT NOT NULL,
  -- Counts this session's commits, so that a subscriber can tell that it missed none.
  seq INTEGER NOT NULL,
  -- Orders changes across sessions, so that another process can ask what is new.
  revision INTEGER NOT NULL,
  body TEXT NOT NULL
);
CREATE INDEX sessions_by_revision ON sessions (revision);
CREATE INDEX sessions_under_way ON sessions (id) WHERE status IN ('running', 'stopping');

CREATE TABLE entries (
  row INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  seq INTEGER NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL,
  at INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (session_id, position)
);
CREATE INDEX entries_sent ON entries (session_id, id) WHERE kind = 'user';
CREATE INDEX entries_landmarks ON entries (session_id, position)
  WHERE kind IN ('setup', 'boundary', 'rewind');

-- The deltas of the open reply or of a running call (the owner), until an entry replaces them.
CREATE TABLE journal (
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  seq INTEGER NOT NULL,
  owner TEXT NOT NULL,
  deltas TEXT NOT NULL,
  PRIMARY KEY (session_id, seq)
) WITHOUT ROWID;

CREATE TABLE queue (
  session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
  rank INTEGER NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (session_id, rank)
);

CREATE TABLE rules (
  workspace TEXT NOT NULL REFERENCES workspaces (path) ON DELETE CASCADE,
  tool TEXT NOT NULL,
  scope TEXT NOT NULL,
  PRIMARY KEY (workspace, tool, scope)
);

CREATE TABLE key_values (
  key TEXT PRIMARY KEY,
  value TEXT NOT NULL
);
`
