// Package scripts tests the built binary as a user runs it: one script in
// testdata for each subject, in the language of testscript.
//
// A script starts in a repository whose one commit holds the script's files,
// or which has no commit if there are none. Its environment is empty but for a
// throwaway home and a PATH of stepseal, git, sh and a few basic programs.
// $WORK is a folder outside any repository. Beyond testscript's own commands:
//
//	stepseal ARGS...          run it; it must exit 0
//	exits N ARGS...           run it; it must exit N
//	git ARGS...               run git
//	as agent|person           who the following commands come from
//	write FILE [LINE...]      write a file, and the folders above it
//	json PATH VALUE...        the last output's JSON holds these values
//	keep NAME PATH            set a variable from the last output's JSON
//	hook EVENT [FIELD=TEXT...] report an event as Claude Code's hook would
//
// A PATH is fields and indexes joined by dots, as in steps.0.status. "*" takes
// every element of a list, and "len" is its length.
package scripts
