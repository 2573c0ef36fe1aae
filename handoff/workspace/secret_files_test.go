package workspace

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// These are made up. Each is in two parts, so that no scanner takes this file for a leak.
const (
	madeUpToken = "ghp" + "_r8Kq2ZxV7mWb4NcY9tLd3HfJ6sPg5UaE1oXi"
	madeUpValue = "q7Vn2LkR9xTb4Wm8" + "Zc3HyJ6dPf5GsA1eUo"
)

var madeUpKey = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + strings.Repeat(madeUpValue+madeUpValue+"\n", 40) + "-----END OPENSSH PRIVATE KEY-----\n"

func TestACredentialFileIsLeftOutWhateverItsName(t *testing.T) {
	t.Parallel()
	credentials := map[string]string{
		"deploy":               madeUpKey,
		"gh.txt":               madeUpToken + "\n",
		"notes/keys":           "GitHub deploy token: " + madeUpToken + "\n",
		"windows.txt":          "\ufeffTOKEN=" + madeUpToken + "\r\n",
		"prod.creds":           "# Do not share this.\n[default]\naws_secret_access_key = " + madeUpValue + "\nregion = eu-west-1\n",
		"setenv":               "export API_KEY=" + madeUpValue + "\n",
		"my.cnf":               "[client]\nuser=root\npassword=Tr0ub4dor3\n",
		"db.conf":              "url = postgres://app:" + madeUpValue + "@db.shop.io/app\n",
		"shop-4f2a.json":       fmt.Sprintf("{\n  \"type\": \"service_account\",\n  \"private_key\": %q\n}\n", madeUpKey),
		"cluster.yaml":         "kind: Config\nusers:\n- name: admin\n  user:\n    client-key-data: LS0tLS1CRUdJTi" + madeUpValue + "\n",
		"client_secret_1.json": `{"installed":{"client_id":"1","client_secret":"` + madeUpValue + `"}}`,
	}
	work := map[string]string{
		"settings.py":               "TOKEN = \"" + madeUpToken + "\"\n",
		"auth.unknownlanguage":      "let token = \"" + madeUpToken + "\"\n",
		"login":                     "#!/bin/sh\nTOKEN=" + madeUpToken + "\n",
		"README.md":                 madeUpToken + "\n",
		"NOTES":                     "The redactor has to catch a token such as " + madeUpToken + " in a sentence.\n",
		"testdata/key":              madeUpKey,
		"src/__fixtures__/gh.json":  `{"token":"` + madeUpToken + `"}`,
		"app.example.yaml":          "token: " + madeUpToken + "\n",
		"docker-compose.yml":        "POSTGRES_PASSWORD: Tr0ub4dor3\n",
		"Makefile":                  "TOKEN = " + madeUpToken + "\n",
		"dummy.json":                `{"token":"ghp` + `_fake7mWb4NcY9tLd3HfJ6sPg5UaE1oXi"}`,
		"local.toml":                "url = \"postgres://app:Tr0ub4dor3@localhost/app\"\npassword = \"postgres\"\n",
		"long.yaml":                 strings.Repeat("setting: 1\n", 50) + "token: " + madeUpToken + "\n",
		"revision.txt":              "commit=4b825dc642cb6eb9a060e54bf8d69288fbee4904\n",
		"certificate.txt":           strings.ReplaceAll(madeUpKey, "OPENSSH PRIVATE KEY", "CERTIFICATE"),
		"empty":                     "",
		"list.txt":                  "- \nexport \n-\n",
		"locales/en.json":           `{"password": "Enter your password", "token": "Token"}`,
		"config/database.local.yml": "password: <%= ENV['DB_PASSWORD'] %>\n",
	}
	r := newRepo(t, "")
	for _, files := range []map[string]string{credentials, work} {
		for name, content := range files {
			must(t, writeFile(filepath.Join(r.Root, name), content))
		}
	}

	r.sh("echo plain >later; touch -t 202001010000 later")
	r.snapshot()
	credentials["later"] = madeUpToken
	must(t, writeFile(filepath.Join(r.Root, "later"), madeUpToken))

	snap := r.snapshot()
	kept := r.files(snap.Tree)
	reasons := map[string]string{}
	for _, file := range snap.Skipped {
		reasons[file.Path] = file.Reason
	}
	for name := range credentials {
		if _, isKept := kept[name]; isKept || reasons[name] != reasonSecret {
			t.Errorf("%s was not left out as a secret", name)
		}
	}
	for name := range work {
		if _, isKept := kept[name]; !isKept {
			t.Errorf("%s was left out", name)
		}
	}

	r.sh("git add gh.txt")
	if _, isKept := r.files(r.snapshot().Tree)["gh.txt"]; !isKept {
		t.Error("a file that the user added was left out")
	}
}

// BenchmarkContentCheck compares snapshots of the same untracked files under
// names whose content is examined and under names whose content is not.
func BenchmarkContentCheck(b *testing.B) {
	for _, extension := range []string{".go", ".yaml"} {
		b.Run(extension, func(b *testing.B) {
			r := newRepo(b, "")
			for i := range 500 {
				content := strings.Repeat(fmt.Sprintf("setting_%d: some value\n", i), 100)
				must(b, writeFile(filepath.Join(r.Root, fmt.Sprint("file", i, extension)), content))
			}
			r.sh("touch -t 202001010000 file*")
			r.snapshot()
			for b.Loop() {
				r.snapshot()
			}
		})
	}
}
