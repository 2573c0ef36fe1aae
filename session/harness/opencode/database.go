package opencode

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/harness/internal/sqlite"
)

// The orders match OpenCode's indexes, so SQLite does not have to sort a whole session.
const (
	selectSessions = `SELECT id, directory, title, time_updated FROM session
		WHERE ifnull(parent_id, '') = '' AND ifnull(time_archived, 0) = 0 ORDER BY rowid DESC`
	selectSession  = `SELECT directory FROM session WHERE id = ?`
	selectRevert   = `SELECT revert FROM session WHERE id = ?`
	selectMessages = `SELECT id, time_created, data FROM message
		WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id LIMIT ?`
	selectPosition = `SELECT id, time_created FROM message WHERE id = ?`
	selectParts    = `SELECT data FROM part WHERE message_id = ? ORDER BY id`
)

// database is the storage of the current version. After an error, its methods still return the rows that they had read.
type database struct{ *sqlite.Reader }

func openDatabase(ctx context.Context, path string) (storage, error) {
	reader, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return database{reader}, nil
}

func (db database) close() { db.Close() }

func (db database) sessions() ([]session, error) {
	return queryAll(db, func(rows *sql.Rows, s *session) error {
		return rows.Scan(&s.ID, &s.Dir, &s.Title, &s.Time.Updated)
	}, selectSessions)
}

func (db database) session(id string) (session, error) {
	s := session{ID: id}
	err := db.QueryRow(selectSession, id).Scan(&s.Dir)
	if errors.Is(err, sql.ErrNoRows) {
		return s, fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
	}
	var revert []byte
	if db.QueryRow(selectRevert, id).Scan(&revert) == nil { // The session is worth reading without it.
		jsonl.Unmarshal(revert, &s.Revert)
	}
	return s, err
}

func (db database) messages(sessionID string, after position, limit int) ([]message, error) {
	return queryAll(db, func(rows *sql.Rows, m *message) error {
		var data []byte
		err := rows.Scan(&m.position.ID, &m.position.Created, &data)
		m.isDamaged = !jsonl.Unmarshal(data, m)
		return err
	}, selectMessages, sessionID, after.Created, after.ID, limit)
}

func (db database) find(_, messageID string) (p position, err error) {
	err = db.QueryRow(selectPosition, messageID).Scan(&p.ID, &p.Created)
	if errors.Is(err, sql.ErrNoRows) {
		return position{}, nil
	}
	return p, err
}

func (db database) parts(messageID string) ([]part, error) {
	return queryAll(db, func(rows *sql.Rows, p *part) error {
		var data sql.RawBytes
		err := rows.Scan(&data)
		p.isDamaged = !jsonl.Unmarshal(data, p)
		return err
	}, selectParts, messageID)
}

func queryAll[Row any](db database, scan func(*sql.Rows, *Row) error, query string, args ...any) ([]Row, error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []Row
	for rows.Next() {
		var row Row
		if err := scan(rows, &row); err != nil {
			return all, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
