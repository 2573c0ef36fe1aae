package plan

// These patterns give the roles of normalized names in languages other than English. They
// cannot use \b, which knows only ASCII letters.
const (
	nameStart = `(?:^| )(?:`
	nameEnd   = `)(?: |$)`

	foreignOptional = `opcional(?:es)?|opcionais|optionnel(?:le)?s?|facultati(?:f|ve)s?|opzional[ei]|facoltativ[oaie]|optioneel|opcjonaln[eay]|` +
		`опционально|необязательно|可选|可選|任意|オプション|선택 ?사항`

	// These are words about running a command, which may stand anywhere in a sentence.
	foreignRun    = `运行|执行|執行|跑|実行|실행|ejecut\pL*|execut[ae]r|exécuter|lancer|rodar|correr|ausführen|uruchom\pL*|запус\pL*|прогна\pL*|выполн\pL*`
	foreignVerify = `验证|驗證|检查|测试|測試|検証|確認|テスト|검증|확인|테스트|v[eé]rifi|comprob|prüf|провер`
	foreignPass   = `通过|通過|成功|通る|パス|통과|성공|pass?a[mn]?\b|réussi|erfolgreich|проход`

	// These are the whole labels of a handoff note.
	foreignDone = `(?:что (?:было |уже )?)?(?:сделано|выполнено)(?: сегодня)?|(?:lo )?(?:hecho|completado)|(?:o que foi )?feito|conclu[ií]do|` +
		`erledigt|fait|terminé|(?:本次|本轮|今日)?已完成\pL{0,3}|完了(?:した\pL{0,3}|済み)?|やったこと|완료(?:된)?(?: (?:작업|사항|항목|내용))?`
	foreignNow  = `в (?:работе|процессе)|en (?:curso|progreso|cours)|em andamento|in arbeit|进行中|進行中|作業中|진행 ?중(?:인 작업)?`
	foreignNext = `следующие шаги|что дальше|запланировано|(?:próximos|siguientes) pas?sos|pendientes?|pendências|prochaines étapes|nächste schritte|` +
		`下一步\pL{0,3}|待办\pL{0,2}|待完成|次回以降|次の(?:ステップ|タスク|作業|アクション)|次にやること|残タスク|다음 (?:단계|작업|할 일)|남은 작업`

	foreignLater = `(?:^| )(?:opcional(?:es)?|opcionais|optionnel|opzional[ei])$|^(?:opcional|optionnel)|` + nameStart + `fuera de(?:l)? alcance|fora d[eo] escopo|` +
		`hors périmètre|опционально` + nameEnd + `|^可选|可选$|不做|非目标|范围外|対象外|スコープ外|범위 밖`
	foreignCriteria = nameStart + `crit[eéè]ri(?:os?)?|critères|kryteria|\pL*kriterien|критерии|defini\pL+ de (?:pronto|hecho|terminado)|v[eé]rifica(?:tion|ción|cion|ção)?|` +
		`verifi(?:kation|zierung)|weryfikacja|проверка|верификация|перевірка` + nameEnd +
		`|验证|驗證|验收|驗收|完成标准|検証|完了条件|受け入れ|動作確認|검증|완료 (?:기준|조건)|(?:테스트|확인) 체크리스트|(?:確認|テスト)チェックリスト|最終確認|(?:测试|測試|检查)(?:清单|清單|检查点)`
	foreignTesting = `^(?:pruebas|testes|testen|testy|тесты|тестирование|テスト(?:計画|方針)?|테스트(?: 계획)?|kiểm thử)$|测试|測試`
	foreignAside   = nameStart + `contexto|contexte|contesto|kontext|kontekst|hintergrund|контекст|objetivos?|objectifs?|obiettiv[oi]|` +
		`ziele?|цел[ьи]|riesgos|riscos|risques|rischi|risiken|ryzyka|риски|decisi[oó]n(?:es)?|decisões|décisions|entscheidungen|notas|uwagi|` +
		`arquite(?:c)?tura|architettura|architektur|архитектура|resumen|resumo|résumé|überblick|przegląd|обзор|fragen|zasoby|` +
		`배경|목표|개요|리스크` + nameEnd + `|背景|摘要|影响范围|风险|風險|目标|目標|目的|概述|概要|现状|現状|リスク|前提|要件|注意事[项項]`
	foreignSteps = nameStart + `pasos|passos|passi|tareas|tarefas|tâches|attività|etapas|étapes|etapy|fases|fasi|phasen|zadania|kroki|` +
		`\pL*schritte|aufgaben\pL*|plan wykonania|шаги|задачи|этапы|фазы|кроки|завдання` + nameEnd +
		`|步骤|步驟|任务|任務|下一步|待完成|待办|(?:实施|实现|执行|开发|提交)(?:顺序|阶段)|(?:实施|实现|执行|开发)计划|実装計画|手順|タスク|ステップ|マイルストーン|里程碑|実装順|단계|(?:구현|작업) 순서|작업 목록|할 일`
	foreignWork = nameStart + `cambios|mudanças|alterações|modifications|modifiche|änderungen|zmiany|изменения|implementación|` +
		`implementação|implémentation|implementazione|implementierung|umsetzung|implementacja|реализаци[яи]|plano|piano|план` + nameEnd +
		`|计划|計劃|計画|계획|实现|实施|實作|方案|改动|修改|変更|実装|구현|변경`
)
