package redact

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// These bound the work of reading a worktree's .env files.
const (
	maxEnvDepth    = 2
	maxEnvFolders  = 200
	maxEnvFileSize = 256 << 10
	maxEnvRoots    = 64
	// searchInterval is how long a new file in a subfolder can go unnoticed.
	searchInterval = 10 * time.Second
)

// WithEnvFiles returns a Redactor that also removes the secret-looking values in the
// .env files of the worktree at root. Call it before [Redactor.WithSecretVars], which
// can then find a declared variable in those files.
//
// A file is read again only when its size or time has changed.
func (r *Redactor) WithEnvFiles(root string) *Redactor {
	extended := &Redactor{env: slices.Clone(r.env), secrets: slices.Clone(r.secrets)}
	for _, file := range envFilesOf(root).current() {
		extended.env = append(extended.env, file.env...)
		extended.secrets = append(extended.secrets, file.secrets...)
	}
	return extended
}

// envFiles remembers the .env files of one worktree.
type envFiles struct {
	root string

	mu         sync.Mutex
	searchedAt time.Time
	listings   map[string]listing // by folder
	paths      []string
	files      map[string]envFile
}

// envFile is what one file held when it had a given stamp.
type envFile struct {
	stamp   stamp
	env     []string
	secrets []knownSecret
}

// listing is what one folder held when it had a given stamp.
type listing struct {
	stamp             stamp
	envFiles, folders []string
}

// stamp changes when a file or a folder does.
type stamp struct{ size, modified int64 }

func stampOf(info os.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

var envCache struct {
	sync.Mutex
	byRoot map[string]*envFiles
}

func envFilesOf(root string) *envFiles {
	envCache.Lock()
	defer envCache.Unlock()
	if known := envCache.byRoot[root]; known != nil {
		return known
	}
	if envCache.byRoot == nil || len(envCache.byRoot) >= maxEnvRoots {
		envCache.byRoot = map[string]*envFiles{}
	}
	envCache.byRoot[root] = &envFiles{root: root, files: map[string]envFile{}}
	return envCache.byRoot[root]
}

// current returns the files as they are now. It leaves out a file that cannot be read.
func (e *envFiles) current() []envFile {
	e.mu.Lock()
	defer e.mu.Unlock()
	rootInfo, err := os.Stat(e.root)
	if err != nil {
		return nil
	}
	isOld := time.Since(e.searchedAt) > searchInterval
	if isOld {
		e.searchedAt = time.Now()
		e.listings = map[string]listing{} // A coarse clock can hide a change from a stamp.
	}
	if isOld || stampOf(rootInfo) != e.listings[e.root].stamp {
		e.paths = e.search()
	}

	var files []envFile
	for _, path := range e.paths {
		// Password managers can serve .env as a named pipe, which would block a reader.
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxEnvFileSize {
			continue
		}
		if e.files[path].stamp != stampOf(info) {
			content, err := os.ReadFile(path)
			if err != nil {
				continue
			}
			env := parseEnvFile(string(content))
			e.files[path] = envFile{stamp: stampOf(info), env: env, secrets: secretsInEnvFile(env)}
		}
		files = append(files, e.files[path])
	}
	return files
}

var isSkippedFolder = wordSet("node_modules vendor venv target dist build testdata fixtures")

// search lists the .env files in the root and in its nearest subfolders.
func (e *envFiles) search() []string {
	type folder struct {
		path  string
		depth int
	}
	var paths []string
	queue := []folder{{path: e.root}}
	for i := 0; i < len(queue) && i < maxEnvFolders; i++ {
		found := e.list(queue[i].path)
		paths = append(paths, found.envFiles...)
		if queue[i].depth == maxEnvDepth {
			continue
		}
		for _, path := range found.folders {
			queue = append(queue, folder{path, queue[i].depth + 1})
		}
	}
	return paths
}

// list reads a folder, unless it is unchanged. The root changes with every new handoff.md, and most others do not.
func (e *envFiles) list(folder string) listing {
	info, err := os.Stat(folder)
	if err != nil {
		return listing{}
	}
	if known := e.listings[folder]; known.stamp == stampOf(info) {
		return known
	}
	found := listing{stamp: stampOf(info)}
	entries, _ := os.ReadDir(folder) // A folder that cannot be read has nothing to offer.
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case !entry.IsDir() && isEnvFileName(name):
			found.envFiles = append(found.envFiles, filepath.Join(folder, name))
		case entry.IsDir() && name[0] != '.' && !isSkippedFolder(name):
			found.folders = append(found.folders, filepath.Join(folder, name))
		}
	}
	e.listings[folder] = found
	return found
}

var isTemplateWord = wordSet("example sample template dist defaults")

func isEnvFileName(name string) bool {
	isEnv := name == ".envrc" || name == ".dev.vars" || strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")
	return isEnv && !slices.ContainsFunc(splitName(name), isTemplateWord)
}

// parseEnvFile returns the assignments in a .env file, in the form of [os.Environ].
// It skips the lines that it does not understand, and expands nothing.
func parseEnvFile(content string) []string {
	var env []string
	for rest := strings.TrimPrefix(content, "\ufeff"); rest != ""; {
		line, next, _ := strings.Cut(rest, "\n")
		name, value, isAssignment := strings.Cut(line, "=")
		name = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), "export "))
		if isAssignment && !strings.ContainsAny(name, "# \t") {
			value = strings.TrimLeft(value, " \t")
			if quoted, after, ok := cutQuoted(rest[len(line)-len(value):]); ok {
				value = quoted
				_, next, _ = strings.Cut(after, "\n")
			} else {
				value, _, _ = strings.Cut(value, " #")
			}
			env = append(env, name+"="+strings.TrimSpace(value))
		}
		rest = next
	}
	return env
}

// cutQuoted reads the quoted string at the start of s, which may span lines.
func cutQuoted(s string) (text, after string, ok bool) {
	if s == "" || s[0] != '"' && s[0] != '\'' {
		return "", "", false
	}
	var out strings.Builder
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == s[0]:
			return out.String(), s[i+1:], true
		case s[0] == '"' && s[i] == '\\' && i+1 < len(s) && strings.IndexByte(`"\$`, s[i+1]) >= 0:
			i++
		}
		out.WriteByte(s[i])
	}
	return "", "", false
}

var (
	isPublicWord = wordSet("public publishable sha commit hash digest version address")
	isDummyWord  = wordSet("test testing dev development local example")
)

// secretsInEnvFile picks the values to remove wherever they occur. These files often
// hold the project's name or a word such as "test-secret" as a password for development,
// and removing those would damage ordinary text.
func secretsInEnvFile(env []string) []knownSecret {
	const minWordsLength = 12
	var secrets []knownSecret
	add := func(value string) {
		isDummy := !slices.ContainsFunc(parts(value), func(part string) bool { return !isDummyWord(part) && !isStandInWord(part) })
		isShortName := len(value) < minWordsLength && isLetters(strings.Join(parts(value), ""))
		isReference := isPlaceholder(value) && !looksGenerated(value)
		if isDistinctive(value) && !isDummy && !isShortName && !isReference && !isStandIn(value) && !isJargon(value) && !isAmount(value) {
			secrets = append(secrets, knownSecret{text: value, isCertain: looksGenerated(value)})
		}
	}
	for name, value := range variables(env) {
		words := splitName(name)
		if len(words) == 0 || slices.ContainsFunc(words, isPublicWord) && kindOfName(name) != password {
			continue
		}
		if isSecretVariable(name) || looksGenerated(value) && !slices.Contains(metadataWords, words[len(words)-1]) {
			add(value)
		}
		for _, found := range findURLPasswords(value) {
			add(value[found.start:found.end])
		}
	}
	return secrets
}

// isAmount reports whether a value is a round number, such as a lifetime in milliseconds.
func isAmount(value string) bool { return isDigits(value) && strings.HasSuffix(value, "00") }
