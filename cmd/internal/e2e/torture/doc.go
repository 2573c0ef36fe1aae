// Package torture kills the host again and again in the middle of its work, while a second
// command writes too. After each kill, and once the next host has started, it requires this:
//
//   - fsck finds nothing, handoff.md matches the store, and no host has logged an error.
//   - Every note, checkpoint and seal that was acknowledged is there.
//   - A command that was cut short succeeds when it is repeated.
//   - A restore or a promotion has changed all of the files or none. After a restore, a
//     checkpoint has the files that it replaced, and HEAD and the index are unchanged.
//   - A landing has moved the target with its files and its index, or has moved none of them.
//     The user's staged and unstaged edits are kept, and the seal is committed only once.
//   - forget has removed the text from all of the state folder, or from none of it. Once it is
//     acknowledged, no file there and no git object holds the text.
//   - The record has each entry of the transcript once, and in order.
//
// A kill of a restore, a landing, forget or the record counts only if the disk shows that the
// work was half done. For the other kinds it counts if it cut the command short.
//
// `make test` makes one such kill of each kind, and `make torture` 100. The seed fixes the work
// and the moment that each kill aims for. The real moment also depends on the machine.
package torture
