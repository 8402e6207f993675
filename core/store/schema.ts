// The tables of the store, and the migration from format 1. Format 2 only adds to format 1 and rewrites no row, so the
// migration is one short transaction, and a Pi of version 0.2.0 that has the store open can go on using it.

export const FORMAT_VERSION = 2;

export const RECORD_TABLES = [
  "sessions",
  "prompts",
  "calls",
  "restores",
  "recovered",
  "keeps",
  "processes",
  "summaries",
] as const;

const TABLES = `
  CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS contents (id TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS large_contents (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, pieces TEXT
  );
  CREATE TABLE IF NOT EXISTS folders (id TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS wanted (id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS uses (session TEXT, record TEXT, PRIMARY KEY (session, record)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS uses_by_record ON uses (record);
  ${RECORD_TABLES.map(
    (table) => `
      CREATE TABLE IF NOT EXISTS ${table} (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, time INTEGER NOT NULL, record TEXT NOT NULL
      );
      CREATE INDEX IF NOT EXISTS ${table}_by_owner ON ${table} (owner);
      CREATE INDEX IF NOT EXISTS ${table}_by_time ON ${table} (time);`,
  ).join("")}`;

// A session's summary is made from these records, so it goes when one of them changes, whichever Pi changes it.
const DROP_STALE_SUMMARIES = [
  ["INSERT", "prompts", "new.key"],
  ["INSERT", "restores", "new.key"],
  ["INSERT", "calls", "new.owner"],
  ["DELETE", "calls", "old.owner"],
]
  .map(
    ([event, table, key]) => `
      CREATE TRIGGER IF NOT EXISTS summaries_after_${event}_on_${table} AFTER ${event} ON ${table}
        BEGIN DELETE FROM summaries WHERE key IN (SELECT session FROM uses WHERE record = ${key}); END;`,
  )
  .join("")
  .concat(`
    CREATE TRIGGER IF NOT EXISTS summaries_after_DELETE_on_sessions AFTER DELETE ON sessions
      BEGIN DELETE FROM summaries WHERE key = old.key; END;`);

/** The key of a process record that stands for no process. Only a store that was migrated has it. */
export const MIGRATION_MARK = "format 2";

// The clean-up of 0.2.0 cannot see what only format 2 refers to. It deletes no content while any process record lacks a
// snapshot, so it is given such a record, which it cannot remove.
const STOP_OLD_CLEANUP = `
  INSERT INTO processes (key, owner, time, record) VALUES ('${MIGRATION_MARK}', '${MIGRATION_MARK}', 0, '{}');
  CREATE TRIGGER keep_migration_mark BEFORE DELETE ON processes WHEN old.key = '${MIGRATION_MARK}'
    BEGIN SELECT RAISE(IGNORE); END;`;

/** The statements that bring a store of an earlier format up to date. A new, empty database is of format 0. */
export const upgradeFrom = (format: number) =>
  `${TABLES} ${DROP_STALE_SUMMARIES} ${format === 1 ? STOP_OLD_CLEANUP : ""} PRAGMA user_version = ${FORMAT_VERSION};`;
