package redact

import (
	"slices"
	"strings"
)

// program says how a program takes secrets on its command line.
type program struct {
	// subcommand, if set, must come before the flags.
	subcommand string
	// flags are followed by a password, with or without a space.
	flags []string
	// joinedFlag is followed by a password only if there is no space, as in mysql -pVALUE.
	joinedFlag string
	// userFlags are followed by a user and a password, as in USER:VALUE.
	userFlags []string
	// cookieFlags are followed by cookies.
	cookieFlags []string
	// hasOwnCommand means that only the first flag is the program's own.
	hasOwnCommand bool
}

// programNamed returns what is known about a program. Flags such as --password
// need no entry, because [findByName] finds them after any program.
func programNamed(name string) *program {
	switch name {
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlsh", "mariadb", "mariadb-dump", "7z", "7za", "unrar":
		return &program{joinedFlag: "-p"}
	case "curl":
		return &program{userFlags: []string{"-u", "-U", "--user", "--proxy-user"}, cookieFlags: []string{"-b", "--cookie"}}
	case "http", "https", "xh":
		return &program{userFlags: []string{"-a", "--auth"}}
	case "smbclient", "rpcclient", "lftp":
		return &program{userFlags: []string{"-U", "-u", "--user"}}
	case "sshpass":
		return &program{flags: []string{"-p"}, hasOwnCommand: true}
	case "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh", "twine":
		return &program{flags: []string{"-p"}}
	case "docker", "podman", "buildah", "skopeo", "helm", "az", "oc", "cf":
		return &program{subcommand: "login", flags: []string{"-p"}}
	case "redis-cli", "valkey-cli":
		return &program{flags: []string{"-a", "--pass"}}
	case "sqlcmd", "bcp", "zip", "unzip", "mosquitto_pub", "mosquitto_sub", "ipmitool": //nolint:misspell // The broker is spelled this way.
		return &program{flags: []string{"-P"}}
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
		return &program{flags: []string{"-w"}}
	case "keytool", "jarsigner":
		return &program{flags: []string{"-storepass", "-keypass", "-srcstorepass", "-deststorepass"}}
	default:
		return nil
	}
}

// secretsInCommand finds the secrets in the arguments of the program whose name ends at s[i].
func secretsInCommand(s, name string, i int) []span {
	switch name {
	case "echo", "printf":
		return secretInPipe(s, i)
	case "openssl":
		return secretsInOpenSSL(s, arguments(s, i))
	case "htpasswd":
		// With -b, the last argument is the password.
		if args := arguments(s, i); len(args) > 2 && isShortFlags(args[0].text) && strings.Contains(args[0].text, "b") {
			return passwordIn(args[len(args)-1])
		}
	}
	if p := programNamed(name); p != nil {
		return p.secrets(s, arguments(s, i))
	}
	return nil
}

// arguments returns the words from s[i] to the end of the command. A word such as
// "the" also ends it, because the rest is then a sentence.
func arguments(s string, i int) []value {
	var args []value
	for limit := min(len(s), i+maxLineLength); i < limit; {
		switch {
		case s[i] == ' ' || s[i] == '\t':
			i++
			continue
		case strings.HasPrefix(s[i:], "\\\n"):
			i += 2
			continue
		case strings.IndexByte("\r\n|;&`", s[i]) >= 0, strings.HasPrefix(s[i:], `\n`):
			return args
		}
		v := argumentAt(s, i)
		if !v.isQuoted && isFunctionWord(v.text) {
			break
		}
		if v.text != "" {
			args = append(args, v)
		}
		i = max(v.end, i+1)
		if v.isQuoted {
			i += 1 + strings.IndexAny(s[v.end:], `"'`)
		}
	}
	return args
}

// argumentAt reads one argument. A backslash ends a bare one, as it does in a JSON string.
func argumentAt(s string, i int) value { return valueAt(s, i, `;|\`) }

func (p *program) secrets(s string, args []value) []span {
	if p.subcommand != "" {
		at := slices.IndexFunc(args, func(v value) bool { return v.text == p.subcommand })
		if at < 0 || at > 1 {
			return nil
		}
	}
	var spans []span
	for i, arg := range args {
		if arg.isQuoted || !strings.HasPrefix(arg.text, "-") {
			continue
		}
		if p.joinedFlag != "" && strings.HasPrefix(arg.text, p.joinedFlag) {
			v := argumentAt(s, arg.start+len(p.joinedFlag))
			if isPortMapping := strings.Contains(v.text, ":") && !hasDigitsAndLetters(v.text); !isPortMapping {
				spans = append(spans, passwordIn(v)...)
			}
		}
		if v, ok := flagValue(s, args[i:], p.flags); ok && !strings.HasPrefix(v.text, "-") && (v.isQuoted || !isProseAt(s, v)) {
			spans = append(spans, passwordIn(v)...)
		}
		if v, ok := flagValue(s, args[i:], p.userFlags); ok {
			spans = append(spans, passwordAfterUser(v)...)
		}
		if v, ok := flagValue(s, args[i:], p.cookieFlags); ok {
			spans = append(spans, secretsInCookies(s[:v.end], v.start)...)
		}
		if p.hasOwnCommand {
			break
		}
	}
	return spans
}

// flagValue returns the value of args[0], if that is one of flags.
func flagValue(s string, args []value, flags []string) (value, bool) {
	arg := args[0]
	for _, flag := range flags {
		const maxGroupLength = 5
		isShort := len(flag) == 2
		endsGroup := isShort && len(arg.text) <= maxGroupLength && isShortFlags(arg.text) && strings.HasSuffix(arg.text, flag[1:])
		switch {
		case (arg.text == flag || endsGroup) && len(args) > 1:
			return args[1], true
		case strings.HasPrefix(arg.text, flag+"="):
			return argumentAt(s, arg.start+len(flag)+1), true
		case isShort && strings.HasPrefix(arg.text, flag):
			return argumentAt(s, arg.start+len(flag)), true
		}
	}
	return value{}, false
}

func isShortFlags(arg string) bool { return strings.HasPrefix(arg, "-") && isLetters(arg[1:]) }

// isProseAt reports whether a bare word after a flag continues a sentence about that flag.
func isProseAt(s string, v value) bool {
	word := v.withoutPunctuation().text
	if !isLetters(word) {
		return false
	}
	if isOrdinaryWord(word) || isUpperCase(word) {
		return true
	}
	if v.next != ' ' {
		return false
	}
	next := wordAt(s, v.end+1).text
	return isOrdinaryWord(next) || strings.HasSuffix(next, "?") || strings.HasSuffix(word, "s") && isLetters(next)
}

// passwordIn returns the span of an argument that is in the place of a password.
func passwordIn(v value) []span {
	if found := secretInLiteral(v); found.end > found.start {
		return []span{found}
	}
	return nil
}

// passwordAfterUser returns the secret in USER:PASSWORD. Some services take a key
// in the place of the user.
func passwordAfterUser(v value) []span {
	i := strings.IndexAny(v.text, ":%,")
	if i < 0 {
		return nil
	}
	if i == len(v.text)-1 && looksGenerated(v.text) {
		return []span{{start: v.start, end: v.start + i}}
	}
	v.text = v.text[i+1:]
	v.start += i + 1
	return passwordIn(v)
}

// secretsInOpenSSL finds the arguments of the form pass:VALUE.
func secretsInOpenSSL(s string, args []value) []span {
	var spans []span
	for _, arg := range args {
		if strings.HasPrefix(arg.text, "pass:") {
			spans = append(spans, passwordIn(argumentAt(s, arg.start+len("pass:")))...)
		}
	}
	return spans
}

// secretInPipe returns what echo prints, if the next command reads a password from it.
func secretInPipe(s string, i int) []span {
	line := upTo(s[i:min(len(s), i+maxLineLength)], "\n")
	_, next, _ := strings.Cut(line, "| ")
	next = upTo(next, ";|&")
	if !strings.HasPrefix(next, "sudo -S") && !strings.Contains(next, "--password-stdin") && !strings.Contains(next, "--with-token") {
		return nil
	}
	args := arguments(s, i)
	if len(args) == 0 {
		return nil
	}
	return passwordIn(args[len(args)-1])
}
