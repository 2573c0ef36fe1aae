package plan

// These patterns give the roles of normalized names in languages other than English. They
// cannot use \b, which knows only ASCII letters.
const (
	nameStart = `(?:^| )(?:`
	nameEnd   = `)(?: |$)`

	foreignOptional = `opcional(?:es)?|opcionais|optionnel(?:le)?s?|facultati(?:f|ve)s?|opzional[ei]|facoltativ[oaie]|optioneel|opcjonaln[eay]|` +
		`опционально|необязательно|可选|可選|任意|オプション|선택 ?사항`

	foreignLater = nameStart + `opcional(?:es)?|opcionais|optionnel|opzional[ei]|fuera de(?:l)? alcance|fora d[eo] escopo|` +
		`hors périmètre|опционально` + nameEnd + `|^可选|可选$|不做|非目标|范围外|対象外|スコープ外|범위 밖`
	foreignCriteria = nameStart + `crit[eéè]ri(?:os?)?|critères|kryteria|\pL*kriterien|критерии|v[eé]rifica(?:tion|ción|cion|ção)?|` +
		`verifi(?:kation|zierung)|weryfikacja|проверка|верификация|перевірка` + nameEnd +
		`|验证|驗證|验收|驗收|完成标准|検証|完了条件|受け入れ|動作確認|검증|완료 (?:기준|조건)`
	foreignTesting = `^(?:pruebas|testes|testen|testy|тесты|тестирование|テスト(?:計画|方針)?|테스트(?: 계획)?|kiểm thử)$|测试|測試`
	foreignAside   = nameStart + `contexto|contexte|contesto|kontext|kontekst|hintergrund|контекст|objetivos?|objectifs?|obiettiv[oi]|` +
		`ziele?|цел[ьи]|riesgos|riscos|risques|rischi|risiken|ryzyka|риски|decisi[oó]n(?:es)?|decisões|décisions|entscheidungen|notas|uwagi|` +
		`arquite(?:c)?tura|architettura|architektur|архитектура|resumen|resumo|résumé|überblick|przegląd|обзор|fragen|zasoby|` +
		`배경|목표|개요|리스크` + nameEnd + `|背景|风险|風險|目标|目標|目的|概述|概要|现状|現状|リスク|前提|要件|注意事[项項]`
	foreignSteps = nameStart + `pasos|passos|passi|tareas|tarefas|tâches|attività|etapas|étapes|etapy|fases|fasi|phasen|zadania|kroki|` +
		`\pL*schritte|aufgaben\pL*|plan wykonania|шаги|задачи|этапы|фазы|кроки|завдання` + nameEnd +
		`|步骤|步驟|任务|任務|下一步|待完成|待办|(?:实施|实现|执行|开发)顺序|手順|タスク|ステップ|マイルストーン|里程碑|実装順|단계|(?:구현|작업) 순서|작업 목록|할 일`
	foreignWork = nameStart + `cambios|mudanças|alterações|modifications|modifiche|änderungen|zmiany|изменения|implementación|` +
		`implementação|implémentation|implementazione|implementierung|umsetzung|implementacja|реализаци[яи]|plano|piano|план` + nameEnd +
		`|计划|計劃|計画|계획|实现|实施|實作|方案|改动|修改|変更|実装|구현|변경`
)
