// Package pi adapts pi.
//
// An extension, named on the command line for one launch, reports its events
// and adds the MCP server. pi reports its state itself, with OSC 7501.
//
// The extension adds the packet to each request without saving it in the conversation. To compact a
// long turn, it lowers the model's limit in memory. A usage limit counts when a turn finally fails
// because of it, and the reset time comes from the Retry-After header.
//
// # What is recorded
//
// The record follows the current branch of /tree. pi saves a command's template as if the user had
// typed it, so the extension notes what they did type. A command that they ran with "!!" is left
// out, and a message that another extension sent is not theirs. A tool counts as refused when an
// extension gives the reason "Blocked by user".
package pi
