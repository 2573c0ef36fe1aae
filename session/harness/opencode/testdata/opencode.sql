-- The tables that the adapter reads, with fewer columns than OpenCode has.
CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, time_updated integer, time_archived integer);
CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, data text);
CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, data text);
CREATE TABLE todo (session_id text, content text, status text, position integer);
CREATE INDEX message_session ON message (session_id, time_created, id);
CREATE INDEX part_message ON part (message_id, id);
CREATE INDEX part_session ON part (session_id);

INSERT INTO session VALUES
  ('ses_main', NULL, '/repo', 'New session', 1767225600000, NULL),
  ('ses_child', 'ses_main', '/repo', 'A sub-agent', 1767225600000, NULL),
  ('ses_archived', NULL, '/repo', 'Put away', 1767225600000, 1767225600000),
  ('ses_elsewhere', NULL, '/other', 'Only a title', 1767225600000, NULL),
  ('ses_deleted', NULL, '/repo', 'Gone', 1767225600000, NULL);
DELETE FROM session WHERE id = 'ses_deleted';

INSERT INTO message VALUES
  ('m1', 'ses_main', 1, '{"role": "user", "agent": "build", "summary": {"diffs": []}}'),
  ('m2', 'ses_main', 2, '{"role": "assistant", "agent": "build"}'),
  ('m3', 'ses_main', 3, '{"role": "user", "agent": "build"}'),
  ('m4', 'ses_main', 4, '{"role": "assistant", "agent": "build"}'),
  ('m5', 'ses_main', 5, '{"role": "assistant", "agent": "compaction", "summary": true}'),
  ('m6', 'ses_main', 6, '{"role": "user", "agent": "build"}'),
  ('m7', 'ses_child', 7, '{"role": "assistant", "agent": "explore"}');

INSERT INTO part VALUES
  ('p01', 'm1', 'ses_main', '{"type": "text", "text": "Fix the login"}'),
  ('p02', 'm1', 'ses_main', '{"type": "text", "text": "The contents of a mentioned file", "synthetic": true}'),
  ('p03', 'm2', 'ses_main', '{"type": "tool", "tool": "bash", "state": {"input": {"command": "make lint"}, "metadata": {"exit": 1}}}'),
  ('p04', 'm2', 'ses_main', '{"type": "tool", "tool": "bash", "state": {"input": {"command": "make lint"}, "metadata": {"exit": 0}}}'),
  ('p05', 'm3', 'ses_main', '{"type": "text", "text": "Keep the cookie"}'),
  ('p06', 'm4', 'ses_main', '{"type": "text", "text": "One test is left."}'),
  ('p07', 'm4', 'ses_main', '{"type": "reasoning", "text": "Thinking"}'),
  ('p08', 'm4', 'ses_main', '{"type": "tool", "tool": "bash", "state": {"input": {"command": "make test"}, "metadata": {"exit": 2}}}'),
  ('p09', 'm4', 'ses_main', '{"type": "tool", "tool": "bash", "state": {"input": {"command": "make test"}, "error": "Refused"}}'),
  ('p10', 'm4', 'ses_main', '{"type": "tool", "tool": "other", "state": {"input": {"command": [1]}, "metadata": {"exit": 9}}}'),
  ('p11', 'm5', 'ses_main', '{"type": "text", "text": "A summary"}'),
  ('p12', 'm6', 'ses_main', '{"type": "text", "text": "Carry on", "synthetic": true}'),
  ('p13', 'm6', 'ses_main', 'not JSON'),
  ('p14', 'm7', 'ses_child', '{"type": "text", "text": "Said by a sub-agent"}');

INSERT INTO todo VALUES
  ('ses_main', 'Fix the test', 'in_progress', 1),
  ('ses_main', 'Find the bug', 'completed', 0),
  ('ses_main', 'Rewrite it all', 'cancelled', 2);
