package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Dummy secrets are put together here so that scanners find none in the source.
var (
	randomText = strings.Repeat("aB3x", 12)
	tokens     = []string{
		"sk-" + "ant-api03-" + randomText, "sk-" + strings.Repeat("a", 24), "sk_" + "live_" + randomText,
		"ghp" + "_" + randomText, "github" + "_pat_" + randomText, "glpat" + "-" + randomText,
		"AKIA" + strings.Repeat("Q7", 8), "AIza" + randomText, "xoxb" + "-12-" + randomText, "hf" + "_" + randomText, "npm" + "_" + randomText,
		"eyJ" + randomText + ".eyJ" + randomText + "." + randomText,
		pemHeader + "\n" + randomText + "\n" + randomText + "\n-----END RSA PRIVATE" + " KEY-----",
		pemHeader + `\n` + randomText + `\n` + randomText,
	}
)

const pemHeader = "-----BEGIN RSA PRIVATE" + " KEY-----"

func TestTokensAreCertain(t *testing.T) {
	r := New(nil)
	for _, token := range tokens {
		for _, template := range []string{"@", "use @ now", `{"k":"@"}`, "\x1b[1;31m@\x1b[0m", `a\n@`, "a%3D@"} {
			text := strings.Replace(template, "@", token, 1)
			want := strings.Replace(template, "@", Marker, 1)
			if got := r.Redact(text); got != want || !r.HasCertainSecret(text) {
				t.Errorf("%q became %q, certain: %v", text, got, r.HasCertainSecret(text))
			}
		}
	}
}

// In these lines, «» surrounds the text that must be redacted.
const namedSecrets = `DB_PASSWORD=«hunter2»
export API_TOKEN="«two words»" && run
PGPASSWORD=«swordfish» psql; STRIPE_KEY='«abcdef»'; DB_PASS=«a;b&c»
SECRET_KEY_BASE=«0123abcd»
Set DB_PASSWORD=«hunter2».
HASH_SECRET=«$2b$10$abcdef»
tool --password=«swordfish» --api-key «abc123def» --token '«x y z»' --verbose
host=db password=«swordfish» user=app
{"password": "«swordfish»", "apiKey":"«a1b2c3d4»", "user": "ada"}
"{\"client_secret\":\"«a1b2c3d4»\"}"
const dbPassword = "«sword\"fish»";
config["password"] = '«swordfish»'
  password: «swordfish»
  POSTGRES_PASSWORD: «swordfish»
aws_secret_access_key = «wJa1rXUtn/K7MDENG/bPxRfi»
//registry.example.com/:_authToken=«a1b2c3d4»
GET /v1?access_token=«abcdef»&page=2
Authorization: Bearer «abc.def-123»
curl -H "authorization: Basic «dXNlcjpwYXNz»" -H 'X-Api-Key: «a1b2c3d4»'
{"Authorization": "token «a1b2c3d4»"}
Proxy-Authorization: «a1b2c3d4»
postgres://app:«p@ss»@localhost:5432/db redis://:«pw1»@cache http://a:«pw1»@[::1]:80 http://a:«pw1»@127.0.0.1`

func TestNamedSecretsAreRedactedButAreNotCertain(t *testing.T) {
	r := New(nil)
	for line := range strings.SplitSeq(namedSecrets, "\n") {
		text := strings.NewReplacer("«", "", "»", "").Replace(line)
		parts := strings.Split(strings.ReplaceAll(line, "»", "«"), "«")
		for i := 1; i < len(parts); i += 2 {
			parts[i] = Marker
		}
		if got, want := r.Redact(text), strings.Join(parts, ""); got != want || r.HasCertainSecret(text) {
			t.Errorf("got  %s\nwant %s\ncertain: %v", got, want, r.HasCertainSecret(text))
		}
	}
}

func TestRemoteURLPasswordIsCertain(t *testing.T) {
	for _, host := range []string{"db.example.com:5432", "203.0.113.7", "localhost.example.com"} {
		url := "postgres://app:" + "hunter2@" + host + "/x"
		if !New(nil).HasCertainSecret(url) {
			t.Errorf("%s is not certain", url)
		}
	}
}

const ordinaryLines = `Add the --password prompt to the CLI
api_key: sha256 hashed
password: bcrypt
Authorization: Bearer authentication is broken
token := next()
token = lexer.Next()
if token == nil || password != confirm2 {
Token: token, Password: cfg.Password,
login(user=user, password=password, token=self.token, secret=value)
token := "ident"
type User { password: string; token: Uint8Array[] }
  password: str
  password: SecretString
Token::Ident1(name) => token => token.kind1
{"password": "Enter your password", "tokenHeader": "X-Token", "token": "auth_token"}
DB_PASSWORD=$DB_PASSWORD API_TOKEN="${API_TOKEN:-none}" SECRET=$(cat f) A_TOKEN= B_TOKEN=""
TOKEN=<your-token> PASSWORD=**** SECRET=%s API_KEY=...
token: ${{ secrets.TOKEN }}
curl -H "Authorization: Bearer $TOKEN" https://ada:$PASSWORD@example.com
req.Header.Set("Authorization", "Bearer "+token)
{Authorization: "Bearer " + token1234}
Authorization: required for every route
max_tokens=4096 TOKEN_FILE=token1.txt TOKEN_LIMIT=100000 PRIMARY_KEY=user_id USE_TOKEN=true PWD=/src1
--- PASS: TestLogin2 (0.00s)
unexpected token: identifier
parser/token.go:12:3: open /etc/passwd: denied1
Reset the password: users get a link by email.
Pass the --token flag, or --password PASSWORD, or the --secret option.
docker login --password-stdin registry1 --no-password database1
task-0123456789abcdefghijklmnop sk-learn-is-a-python-library-name
git@example.com:a/b.git ssh://git@example.com:22/a http://localhost:8080/@me
commit 3f786850e387550fdab836ed7e6dc881de23001b
strings.HasPrefix(s, "` + pemHeader + `")`

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	r := New(nil)
	for line := range strings.SplitSeq(ordinaryLines, "\n") {
		if got := r.Redact(line); got != line || r.HasCertainSecret(line) {
			t.Errorf("%s\nbecame\n%s", line, got)
		}
	}
}

func TestEnvironmentValues(t *testing.T) {
	r := New([]string{
		"API_KEY=first-value", "TOKEN_STAGING=first-value-longer", "DB_PASSWORD=hunter2", "AWS_SECRET=/K7Mq+base64",
		"SHORT_TOKEN=abc", "USE_TOKEN=disabled", "PG_PASSWORD=postgres", "TOKEN_URL=example.com/token",
		"APP_CREDENTIALS=/home/ada/key.json", "PWD=project-one", "GIT_AUTHOR_NAME=Lovelace", "PIN=4711", "EMPTY=", "MALFORMED",
	})
	const public = "abc disabled postgres example.com/token /home/ada/key.json project-one Lovelace "
	const text = public + "4711 first-value first-value-longer xhunter2x /K7Mq+base64"
	const rest = " [redacted] [redacted] x[redacted]x [redacted]"
	if got := r.WithSecretVars([]string{"PIN", "EMPTY", "UNSET"}).Redact(text); got != public+Marker+rest {
		t.Errorf("with PIN named: %s", got)
	}
	if got := r.Redact(text); got != public+"4711"+rest {
		t.Errorf("without: %s", got)
	}
	if !r.HasCertainSecret("echo hunter2") || r.HasCertainSecret(public) {
		t.Error("Certain disagrees with String")
	}
}

func TestRedactingIsIdempotent(t *testing.T) {
	r := New([]string{"A_TOKEN=value-one", "B_TOKEN=acted]x1"})
	pieces := append([]string{
		"TOKEN", "password", "--token", "Authorization", "Bearer", "=", ":", " ", "\n", `"`, "'", `\`, "$", "?", "@", "://",
		"x1", "hunter2", "value-one", Marker, "[", "]", "\xff", pemHeader,
		"mysql ", "curl ", "sshpass ", "echo ", "| sudo -S", "-p", "-u", "-b", "Cookie", ";", "key", " is ", "`", "<", ">", "@tcp(", "pwd",
	}, tokens...)
	rapid.Check(t, func(t *rapid.T) {
		once := r.Redact(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
		if twice := r.Redact(once); twice != once || strings.Contains(once, "value-one") {
			t.Fatalf("once %q, twice %q", once, twice)
		}
	})
}

func BenchmarkString(b *testing.B) {
	for name, unit := range map[string]string{
		"ordinary": ordinaryLines + "\n", "secrets": namedSecrets + tokens[0] + "\n", "separators": "token=", "headers": pemHeader,
	} {
		b.Run(name, func(b *testing.B) {
			r := New([]string{"API_KEY=" + randomText})
			text := strings.Repeat(unit, 4<<20/len(unit))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r.Redact(text)
			}
		})
	}
}
