"""Writes notes.db and its log with the real SQLite. Run it in this folder."""
import pathlib
import shutil
import sqlite3
import tempfile

with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "notes.db")
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("""
        PRAGMA page_size = 512; -- Small pages make deep trees.
        PRAGMA journal_mode = WAL;
        CREATE TABLE `note` (
            `owner` text NOT NULL, -- indexed, (unlike) the rest
            "n" integer DEFAULT (max(1, 2)),
            body text DEFAULT 'a, b',
            CHECK (owner <> '')
        );
        CREATE INDEX some_notes ON note (body) WHERE n < 0;
        CREATE INDEX by_owner ON `note` (`owner`);
    """)
    for n in range(600):
        db.execute("INSERT INTO note VALUES (?, ?, ?)", (f"owner {n % 7} " + "." * 20, n, "short"))
    db.execute("INSERT INTO note VALUES (?, ?, ?)", ("long" * 100, -(2**40), "0123456789" * 500))
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    db.execute("DELETE FROM note WHERE n = 3")
    db.execute("ALTER TABLE note ADD COLUMN added text")
    db.execute("INSERT INTO note VALUES ('logged', 1, 'first', 'yes')")
    db.execute("INSERT INTO note VALUES ('logged', 2, 'second', 'yes')")
    shutil.copy(path, "notes.db")
    shutil.copy(f"{path}-wal", "notes.db-wal")
