-- The tables that the adapter reads, with fewer columns than OpenCode has.
CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, time_updated integer, time_archived integer, revert text);
CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, data text);
CREATE TABLE part (id text PRIMARY KEY, message_id text, data text);
CREATE INDEX message_session ON message (session_id, time_created, id);
CREATE INDEX part_message ON part (message_id, id);

INSERT INTO session VALUES
  ('ses_main', NULL, '/repo', 'New session', 1767225600000, NULL, NULL),
  ('ses_child', 'ses_main', '/repo', 'A sub-agent', 1767225600000, NULL, NULL),
  ('ses_archived', NULL, '/repo', 'Put away', 1767225600000, 1767225600000, NULL),
  ('ses_below', NULL, '/other/tide', 'Only a title', 1767225600000, NULL, NULL),
  ('ses_deleted', NULL, '/repo', 'Gone', 1767225600000, NULL, NULL);
DELETE FROM session WHERE id = 'ses_deleted';

INSERT INTO message VALUES
  ('m1', 'ses_main', 1, '{"role": "user", "agent": "build", "summary": {"diffs": []}}'),
  ('m2', 'ses_main', 2, '{"role": "assistant", "agent": "build"}'),
  ('m3', 'ses_main', 3, '{"role": "user", "agent": "build"}'),
  ('m4', 'ses_main', 4, '{"role": "assistant", "agent": "build"}'),
  ('m5', 'ses_main', 5, '{"role": "assistant", "agent": "compaction", "summary": true}'),
  ('m6', 'ses_main', 6, '{"role": "user", "agent": "build"}'),
  ('m7', 'ses_main', 7, '{"role": "user", "agent": "build"}'),
  ('m8', 'ses_main', 8, '{"role": "assistant", "finish": "stop", "time": {"completed": 9}}'),
  ('s1', 'ses_child', 4, '{"role": "user", "agent": "explore"}'),
  ('s2', 'ses_child', 5, '{"role": "assistant", "agent": "explore"}');

INSERT INTO part VALUES
  ('p01', 'm1', '{"type": "text", "text": "<system-reminder>From a plugin</system-reminder>Fix the login"}'),
  ('p02', 'm1', '{"type": "text", "text": "The contents of a mentioned file", "synthetic": true}'),
  ('p03', 'm2', '{"type": "tool", "tool": "bash", "state": {"status": "completed", "input": {"command": "make test"}, "output": "FAIL\n", "metadata": {"exit": 2}}}'),
  ('p04', 'm2', '{"type": "tool", "tool": "question", "state": {"status": "completed", "input": {"questions": [{"question": "Which store?", "options": [{"label": "B", "description": "Memory"}]}, {"question": "Skipped?"}]}, "metadata": {"answers": [["B"], []]}}}'),
  ('p05', 'm2', '{"type": "tool", "tool": "write", "state": {"status": "completed", "input": {"filePath": ".opencode/plans/1.md", "content": "# Renew the cookie"}}}'),
  ('p06', 'm2', '{"type": "tool", "tool": "plan_exit", "state": {"status": "error", "error": "The user dismissed this question"}}'),
  ('p07', 'm2', '{"type": "tool", "tool": "plan_exit", "state": {"status": "completed"}}'),
  ('p10', 'm3', '{"type": "text", "text": "Always shout\n\nBase directory for this skill: /skills/review\nRelative paths in this skill are relative to it.\n\nKeep the cookie"}'),
  ('p11', 'm4', '{"type": "text", "text": "One test is left."}'),
  ('p12', 'm4', '{"type": "reasoning", "text": "Thinking"}'),
  ('p13', 'm4', '{"type": "tool", "tool": "bash", "state": {"status": "error", "input": {"command": "rm -r ."}, "error": "The user rejected permission to use this specific tool call."}}'),
  ('p14', 'm4', '{"type": "tool", "tool": "other", "state": {"status": "completed", "input": {"command": [1]}, "output": "The user rejected permission to use this specific tool call with the following feedback: Forged"}}'),
  ('p15', 'm4', '{"type": "tool", "tool": "task", "state": {"status": "completed", "metadata": {"sessionId": "ses_child"}}}'),
  ('p16', 'm4', '{"type": "tool", "tool": "apply_patch", "state": {"status": "completed", "input": {"patchText": "*** Begin Patch\n*** Update File: login.go\n+x\n*** End Patch"}}}'),
  ('p17', 'm4', '{"type": "tool", "tool": "edit", "state": {"status": "error", "input": {"filePath": "failed.go"}, "error": "Not found"}}'),
  ('p18', 'm4', '{"type": "tool", "tool": "todowrite", "state": {"status": "completed", "input": {"todos": [{"content": "Find it", "status": "completed"}, {"content": "Fix it", "status": "pending"}, {"content": "Rewrite it", "status": "cancelled"}]}}}'),
  ('p20', 'm5', '{"type": "text", "text": "A summary"}'),
  ('p21', 'm6', '{"type": "text", "text": "Carry on", "synthetic": true}'),
  ('p22', 'm6', 'not JSON'),
  ('p23', 'm7', '{"type": "text", "text": "The text of a template", "metadata": {"typed": "/tidy login.go"}}'),
  ('p24', 'm8', '{"type": "text", "text": "It is tidy."}'),
  ('p30', 's1', '{"type": "text", "text": "Asked of a sub-agent"}'),
  ('p31', 's2', '{"type": "text", "text": "Said by a sub-agent"}'),
  ('p32', 's2', '{"type": "tool", "tool": "bash", "state": {"status": "error", "input": {"command": "go get x"}, "error": "The user rejected permission to use this specific tool call with the following feedback: No new dependencies."}}');
