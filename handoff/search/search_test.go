package search

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// ranked returns the texts that match a search, the best first.
func ranked(query string, texts ...string) []string {
	var index Index
	for _, text := range texts {
		index.Add(text)
	}
	scores := Parse(query).Score(&index)
	scoreOf := func(text string) float32 { return scores[slices.Index(texts, text)] }
	found := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return scoreOf(text) == 0 })
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(scoreOf(b), scoreOf(a)) })
	return found
}

func TestATextIsFoundHoweverItsWordsAreTyped(t *testing.T) {
	for text, queries := range map[string][]string{
		"Never edit the MIGRATIONS.":          {"migration", "Migrations", "migr", "editing", `"never edit"`},
		"fix parseHTTPHeader":                 {"parseHTTPHeader", "parsehttpheader", "http", "header", "parse_http_header"},
		"set MAX_RETRY_COUNT=3":               {"max_retry_count", "maxRetryCount", "retries", "3"},
		"see internal/tide/store.go:41":       {"store.go", "tide/store.go", "tide", "./internal/tide/", "store.go:41"},
		"pass --dry-run":                      {"--dry-run", "dryrun", "dryRun"},
		"a rerun on github":                   {"re-run", "GitHub"},
		"Le café de Łódź, Straße":             {"cafe", "CAFÉ", "cafe\u0301", "lodz", "strasse"},
		"Не трогай Миграции":                  {"миграции", "МИГРАЦ"},
		"不要修改数据库迁移文件":                         {"迁移", "数据库", "库", "数据库的迁移"},
		"マイグレーションを編集しないでAPIを使う":               {"マイグレーション", "編集", "api", "ＡＰＩ"},
		"마이그레이션을 수정하지 마세요":                    {"마이그레이션", "수정"},
		"commit 9fceb02d0ae598e95dc970b74767": {"9fceb02"},
		"the websocket closed":                {"socket"},
		"to be or not to be":                  {"not to be"},
	} {
		for _, query := range queries {
			if got := ranked(query, "something else", text, "另一个句子"); !slices.Equal(got, []string{text}) {
				t.Errorf("%q finds %q, want only %q", query, got, text)
			}
		}
	}
}

func TestTheBetterMatchRanksFirst(t *testing.T) {
	filler := strings.Repeat(" and more words", 50)
	for _, c := range []struct{ why, query, better, worse string }{
		{"all the words", "flaky timeout", "a flaky timeout in the long test", "timeout timeout timeout"},
		{"the rare word", "common deadlock", "a deadlock", "common again"},
		{"the whole word", "log", "the log", "the login"},
		{"the name itself", "store.go", "open store.go now", "go store"},
		{"the identifier itself", "max_retry", "raise max_retry by one", "retry max"},
		{"the shorter text", "cache", "cache", "cache" + filler},
	} {
		got := ranked(c.query, c.worse, "common one", "common two", c.better)
		if len(got) < 2 || got[0] != c.better || !slices.Contains(got, c.worse) {
			t.Errorf("%s: %q ranks %q", c.why, c.query, got)
		}
	}
}

func TestWhatIsOnlyAlikeIsNotFound(t *testing.T) {
	if got := ranked("log", "the catalog", "the log"); len(got) != 1 {
		t.Errorf("the inside of a word matched though a whole word did: %q", got)
	}
	if got := ranked("tide/store.go", "go to the store", "go test"); len(got) != 0 {
		t.Errorf("some pieces of a path matched: %q", got)
	}
	if got := ranked("tabs", "a table", "a tab"); len(got) != 1 {
		t.Errorf("a plural matched a longer word: %q", got)
	}
	if got := ranked("the deadlock", "the end"); len(got) != 0 {
		t.Errorf("a common word matched: %q", got)
	}
}

func TestSeveralIndexesScoreAsOne(t *testing.T) {
	var first, second, both Index
	for i, text := range []string{"red green", "red", "green green blue", "blue"} {
		[]*Index{&first, &second}[i/2].Add(text)
		both.Add(text)
	}
	q := Parse("green blue")
	if apart, together := q.Score(&first, &Index{}, &second), q.Score(&both); !slices.Equal(apart, together) {
		t.Errorf("apart they score %v, and together %v", apart, together)
	}
}

func TestASnippetShowsWhereMostWordsAre(t *testing.T) {
	filler := strings.Repeat("lorem ipsum ", 100)
	text := "a timeout " + filler + "the flaky Timeout is in the pool " + filler
	got := Parse("flaky timeouts").Snippet(text, 80)
	if !strings.Contains(got, "flaky Timeout") || !strings.HasPrefix(got, "…") || !strings.HasSuffix(got, "…") {
		t.Errorf("the snippet is %q", got)
	}
	if got := (Query{}).Snippet(text, 18); got != "a timeout lorem ipsum…" {
		t.Errorf("with no words the snippet is %q", got)
	}
}

func TestMarkKeepsTheTextAsWritten(t *testing.T) {
	got := Parse("cafe retry").Mark("Café: maxRetries", func(s string) string { return "[" + s + "]" })
	if want := "[Café]: max[Retries]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyTextIsFoundByItselfAndCutCleanly(t *testing.T) {
	alphabet := rapid.RuneFrom([]rune("aeSsY_./- \n9éßİ\u0301数据ーไ😀"))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(alphabet).Draw(t, "text")
		q := Parse(text)
		if !q.IsEmpty() && len(ranked(text, text)) == 0 {
			t.Fatal("the text does not find itself")
		}
		size := rapid.IntRange(1, 30).Draw(t, "size")
		if snippet := q.Snippet(text, size); !utf8.ValidString(snippet) || len(snippet) > size+20 {
			t.Fatalf("the snippet is %q", snippet)
		}
		if marked := q.Mark(text, func(s string) string { return s }); marked != text {
			t.Fatalf("marking changed the text to %q", marked)
		}
	})
}

func TestLongerWordsMatchUnlessPlentyOfTextsHaveTheWordItself(t *testing.T) {
	for count, want := range map[int]bool{plentyOfTexts - 1: true, plentyOfTexts: false} {
		var index Index
		index.Add("the login")
		for range count {
			index.Add("the log")
		}
		if got := Parse("log").Score(&index)[0] > 0; got != want {
			t.Errorf("beside %d texts with the word, the longer word matches: %v", count, got)
		}
	}
}
