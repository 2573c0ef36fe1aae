package plan

// These patterns give the roles of normalized names in languages other than English. They
// cannot use \b, which knows only ASCII letters.
const (
	nameStart = `(?:^| )(?:`
	nameEnd   = `)(?: |$)`

	foreignOptional = `opcional(?:es)?|opcionais|optionnel(?:le)?s?|facultati(?:f|ve)s?|opzional[ei]|facoltativ[oaie]|optioneel|opcjonaln[eay]|` +
		`опционально|необязательно|可选|可選|任意|オプション|선택(?: ?사항)?`

	// These are words about running a command, which may stand anywhere in a sentence.
	foreignRun = `运行|执行|執行|跑|実行|실행|ejecut\pL*|execut[ae]r|exécuter|lancer|rodar|` +
		`correr|ausführen|uruchom\pL*|запус\pL*|прогна\pL*|выполн\pL*`
	foreignVerify = `验证|驗證|验收|检查|测试|測試|検証|確認|テスト|검증|확인|테스트|v[eé]rifi|` +
		`valid(?:ar|er|ier|aci|aç)|compr(?:ob|ueb)|prüf|провер|верифи`
	foreignExpect = `预期|預期|期望|期待|기대|예상|(?:resultado |saída |salida )?espera|` +
		`(?:résultat )?attendu|erwart|(?:risultato )?atteso|oczekiwan|ожида`
	foreignFail = `失[败敗]|실패|\bfal[lh](?:a[rnm]?|e[nm]?|ando)\b|\bfalli(?:re|sc)|échou|échec|[看变變][红紅]|` +
		`fehlschl|schl[äa]gt? fehl|(?:у|\PL)пад(?:а[ею]т|ать|[её]т|ут)|упасть`
	foreignNone = `[无無没沒]有?(?:任何)?(?:结果|输出|匹配)|なし|없|vazio|vac[ií]o|пуст|нет совпад|\b(?:sin|sem|nenhuma?|ning[uú]na?|keine?|aucune?) `
	foreignNot  = `不要|不用|无需|禁止|(?:^| )(?:не|não|nicht|no hace falta|no)`
	foreignPass = `通过|通過|成功|通る|パス|통과|성공|pass?a[mn]?\b|réussi|erfolgreich|проход`

	foreignLater = `(?:^| )(?:opcional(?:es)?|opcionais|optionnel|opzional[ei]|futur[oa]s?)$|` +
		`^(?:opcional|optionnel)|` + nameStart + `fuera de(?:l)? alcance|` +
		`fora d[eo] escopo|hors périmètre|опционально|вне (?:scope|плана|рамок)|не входит` + nameEnd +
		`|^可[选選]|可[选選](?:增强|功能)?$|不做|非目[标標]|范围外|未来|未來|暂缓|延后|対象外|スコープ外|バックログ|将来|범위 밖|비목표|향후|추후`
	foreignCriteria = nameStart + `crit[eéè]ri(?:os?)?|critères|kryteria|\pL*kriterien|критерии|` +
		`defini\pL+ de (?:pronto|hecho|terminado)|v[eé]rifica(?:tion|ción|cion|ção|tie)?|` +
		`verifi(?:kation|zierung|kasi)|weryfikacja|проверк[аи]|верификация|перевірка|métricas de (?:sucesso|éxito)` + nameEnd +
		`|验证|驗證|验收|驗收|自检|(?:完成|成功)(?:标准|標準|指[标標]|定义|判定)|検証|完了条件|` +
		`受け入れ|動作確認|검증|(?:완료|성공) (?:기준|조건|지표)|` +
		`(?:테스트|확인) 체크리스트|(?:確認|テスト)チェックリスト|最終確認|(?:测试|測試|检查|冒烟)(?:清单|清單|检查点)`
	foreignTesting = `^(?:pruebas|testes|testen|testy|тесты|тестирование|テスト(?:計画|方針)?|테스트(?: 계획)?|kiểm thử)$|测试|測試`
	foreignAside   = nameStart + `contexto|contexte|contesto|kontext|kontekst|hintergrund|контекст|objetivos?|objectifs?|obiettiv[oi]|` +
		`ziele?|цел[ьи]|riesgos|riscos|risques|rischi|risiken|risicos|ryzyka|риски|decisi[oó]n(?:es)?|decisões|décisions|entscheidungen|notas|uwagi|` +
		`arquite(?:c)?tura|architettura|archite(?:ktur|ctuur)|арх[иі]тектура|resumen|resumo|résumé|überblick|przegląd|обзор|fragen|zasoby|` +
		`visão geral|estado a[ct]+ual|princ[ií]pios|problem[ai]s?|causa ra[ií]z|kosten|проблем[аы]|примечани[ея]|текущее состояние|правила|принципы|` +
		`зачем|заключение|итоги?|решения` + nameEnd +
		`|배경|목표|개요|리스크|위험|요약|아키텍처|기술 스택|참[고조]|주의|원칙|규칙|문제점?$|` +
		`현재 상[황태]|비용|고려사항|결정|발견 사항|영향|변경 없음|` +
		`背景|摘要|影响范围|风险|風險|目[标標]|目的|概述|概要|现状|現状|リスク|前提|前置条件|要件|` +
		`注意事[项項]|[总總][结結]$|结论|結論|技[术術](?:栈|棧|选型|選型)|` +
		`(?:架[构構]|[结結][构構])(?:设计|設計|分析|总览|概览)?$|[决決]策|共识|根因|原因|` +
		`[问問][题題](?:描述|說明|分析|诊断)?$|当前状态|[参參]考|附[录錄]|备注|原[则則]|约束|` +
		`[预預]期|[预預]估|考量|不变|ゴール`
	foreignSteps = nameStart + `pasos|passos|passi|tareas|tarefas|tâches|attività|etapas|étapes|` +
		`etapy|fases|fasi|phasen|zadania|kroki|hitos|cronograma|` +
		`\pL*schritte|aufgaben\pL*|meilensteine|stappen\pL*|fasering|langkah|plan wykonania|шаги|` +
		`задачи|этапы|фазы|кроки|завдання|прогресс|нужно сделать` + nameEnd +
		`|步骤|步驟|任务|任務|下一步|待完成|待办|(?:实施|实现|执行|开发|實作|開發)(?:计划|計劃|規劃)|` +
		`[阶階]段(?:规划|規劃|划分)?$|路[线線][图圖]|排期|进度|進度|` +
		`実装計画|手順|タスク|ステップ|マイルストーン|ロードマップ|進捗|里程碑|단계|작업 목록|` +
		`할 일|태스크|로드맵|마일스톤|진행 상황|체크리스트|` + foreignOrder
	foreignOrder = `[顺順]序|実装順|순서|우선순위|порядок|` + nameStart + `orde[nm] de|ordre d\pL*|` +
		`ordine|\pL*reihenfolge|kolejność|urutan|thứ tự` + nameEnd
	foreignWork = nameStart + `cambios|mudanças|alterações|modifications|modifiche|änderungen|` +
		`zmiany|изменения|implementación|solución|solução|решение|` +
		`implementação|implémentation|implementazione|implementierung|umsetzung|implementa(?:cja|si)|реализаци[яи]|plano|piano|план` + nameEnd +
		`|计划|計劃|計画|계획|实现|实施|實作|方案|改动|改造|修改|修复|变更|變更|新增|解法|変更|実装|구현|변경|수정`

	// foreignVerbs match the start of an order, or the end of one where the verb comes last.
	foreignVerbs = `^(?:\pL{3,}(?:ar|ir|ить|ать|ять|ieren) |[新添增]加|新[增建]|创建|建立|实现|修[改复]|` +
		`更新|删除|移除|重[构写]|迁移|替换|配置|安装|编写|接入|集成|运行|补)|` +
		`(?:추가|구현|작성|수정|생성|삭제|제거|설정|연동|追加|実装|作成|修正|更新|削除|する)$`
)

// These patterns are the cue words of a handoff note's sections. cues.go gives their order.
const (
	foreignNoWork = nameStart + `файл\pL*|команды|правила|заметки|решения|вопросы|не делать|archivos?|` +
		`arquivos?|comand[oi]s?|reglas|regras|notas|decisi[oó]n(?:es)?|decisões|` +
		`warum|почему|por ?qu[eéê]|pourquoi|dateien|befehle|regeln|hinweise|entscheidungen|fichiers?|commande?s|règles|décisions|file` + nameEnd +
		`|文件|檔案|命令|规则|規則|注意|禁止|不要|决策|決策|标准|標準|定义|定義|提示词|ファイル|コマンド|ルール|条件|基準|プロンプト|` +
		`파일|명령|규칙|주의|결정|기준|조건|^(?:验证|驗證|测试|測試|検証|검증)(?:$|结果|結果|状态|狀態|情况|记录| 결과)`
	foreignSomeday = nameStart + `идеи|на будущее|опционально|futur[oae]s?|opcional|später|ideen|plus tard|` +
		`idées` + nameEnd + `|未来|未來|长期|長期|可选|可選|将来|任意|장기|추후|아이디어`
	foreignDoneEarlier = `^(?:이전|之前|此前|以前).*(?:완료|完成|完了)`
	foreignNotDone     = nameStart + `не (?:сделано|завершено|реализовано)|no (?:hecho|implementado)|` +
		`não (?:feito|implementado)|nicht (?:erledigt|umgesetzt)|non (?:fait|terminé)` + nameEnd +
		`|未完全|未実装|未实现|未實現|미구현`
	foreignNext = nameStart + `следующи[ейх] (?:шаг|задач|действи|этап)\pL*|(?:что )?дальше|далее|` +
		`запланировано|осталось|(?:нужно|надо) сделать|оставшиеся задачи|` +
		`(?:pr[oó]xim[oa]s?|siguientes?) (?:pas?sos?|tareas?|tarefas?|etapas?|acci\pL+|aç\pL+)|pendientes?|pendentes?|pendências|` +
		`(?:qué|que) falta|^falta|noch fehlt|następne kroki|tiếp theo|sonraki adımlar|por hacer|a fazer|` +
		`prochaines? (?:étapes?|actions?)|à faire|nächste[rn]? (?:schritte?|aufgaben?)|als nächstes|offene (?:punkte|aufgaben)|noch (?:offen|zu tun)|` +
		`prossim[io] (?:pass[io]|step)|da fare` + nameEnd +
		`|下一步|下次继续|今後の予定|接下来|接下來|待办|待辦|待完成|待做|未完成|没做完|` +
		`(?:后续|後續|剩余|剩餘)(?:任务|任務|工作|步骤|步驟|计划|事项)|下一?(?:次|个)?(?:会话|會話)|` +
		`次回|次の(?:ステップ|タスク|作業|アクション|一手)|次に(?:やる|すべき)|残(?:りの?)?(?:タスク|作業|課題)|未完了|` +
		`やること|^다음(?:$| (?:단계|작업|할|세션|액션|스텝))|남은 (?:작업|일|과제)|할 일|미완료`
	foreignNow = nameStart + `в (?:работе|процессе)|текущая задача|en (?:curso|progreso|cours)|em (?:andamento|progres?so)|` +
		`in (?:arbeit|bearbeitung|corso)` + nameEnd + `|^сейчас$|进行中|進行中|正在(?:进行|做)|当前任务|當前任務|現在の作業|作業中|진행 ?중`
	foreignDone = `^(?:что (?:было |уже )?)?(?:сделано|выполнено|реализовано|завершено|готово)(?: |$)|^(?:выполненн|завершенн|проделанн)\pL+ |` +
		`^(?:(?:lo|o|qué|que|se|ha|foi|já|ya|trabajo|trabalho|cambios|está|tareas|tarefas|cosa|abbiamo|è|stato) )*` +
		`(?:hecho|hizo|completad[oa]s?|realizad[oa]s?|implementado|feito|pronto|conclu[ií]d[oa]s?|fatto|completato)(?: |$)|` +
		`^(?:(?:was|wurde|ist|bereits) )*(?:erledigt\pL*|abgeschlossen\pL*|umgesetzt|gemacht)(?: |$)|` +
		`^(?:(?:ce|qui|a|été|est|déjà|travail|travaux) )*(?:fait|terminé|réalisé|accompli)s?(?: |$)|^(?:zrobione|đã hoàn thành|yapılanlar|已做)|` +
		`^(?:\pL{0,6}的)?已(?:经|經)?(?:完成|实现|實現|交付)|(?:本次|本轮|本輪|这次|這次|今日|今天|最近|上次)\pL{0,4}(?:完成|做了)|` +
		`^完成(?:的|内容|內容|事项|事項|$)|做了什[么麼]|` +
		`完了(?:した|済|タスク|事項|作業)|^完了$|やったこと|実施(?:した|内容|済)|実装済|` +
		`^(?:\pL+ ){0,2}완료(?:된|한|$| (?:작업|사항|항목|내용))|한 (?:일|작업)$`
	foreignMaybeNext = nameStart + `следующ\pL+|próxim[oa]s?|prochaine?s?|nächste\pL?|offen|prossim[aeio]` + nameEnd +
		`|后续|後續|待处理|待處理|待解决|待解決|遗留|遺留|今後|다음|향후`
	foreignMaybeDone = nameStart + `последние изменения|cambios recientes|mudanças recentes|letzte änderungen|changements récents` + nameEnd +
		`|^(?:\d+ )?已\pL+的|(?:最近|本次|本轮)的?(?:改动|变更|變更|修改|更新)|(?:最新|最近|今回)の(?:変更|作業)|` +
		`(?:최근|이번) (?:세션 )?(?:변경|작업|결과|성과)|(?:本次|本轮)\pL{0,2}成果|(?:改动|变更)清单|完成情况|実装内容|これまでの作業|^작업 내용`
	foreignState = nameStart + `состояние|статус|прогресс|estado|progres?so|stand|fortschritt|état|avancement|` +
		`stato` + nameEnd + `|状态|狀態|进度|進度|状態|状況|進捗|상태|현황|현재|진행`
	// These are in the title of a note.
	foreignHandoff = `交接|接手|引き?継|인수인계|передач[аи]|traspaso|übergabe|passation|sesión|sessão|sessione`
	// These only rank the work that is under them.
	foreignPriority = `prioridad|priorit[äéà]|приоритет|inmediat|imediat|immédiat|sofort|срочно|критичн|` +
		`(?:corto|medio|curto|médio) p[lr]azo|优先|優先|立即|短期|中期|必须|必須|우선|즉시|단기|중기`
)
