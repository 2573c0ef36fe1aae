package digest

// vocabulary lists the phrases that give each cue, separated by commas. They are
// written as [normalize] leaves text: in lower case, with no apostrophes. A "^" stands
// for the start of a clause. A phrase in a script that has no spaces, or that joins
// endings to its words, matches anywhere.
//
// Each list has English first. Then come Spanish, Portuguese, French, German, Italian,
// Dutch, Polish, Turkish, Russian, Ukrainian, Vietnamese, Indonesian, Hindi, Arabic,
// Chinese, Japanese and Korean, as far as each is needed.
var vocabulary = map[cue]string{
	standing: `never, always, must not, mustnt, from now on, going forward, in future, in the future, under no circumstances,
		at all times, at any point, every time you, whenever you, no matter what, forbidden, not allowed, off limits,
		^ rule, ^ remember, ^ important, hard rule, as a rule, ground rule, do not ever, dont ever, hands off,
		nunca, jamás, siempre, prohibido, a partir de ahora, sempre, proibido, a partir de agora, jamais, toujours, interdit,
		désormais, niemals, nie, immer, verboten, ab jetzt, auf keinen fall, mai, vietato, nooit, altijd, nigdy, zawsze,
		asla, daima, her zaman, никогда, всегда, нельзя, запрещено, ніколи, завжди, không bao giờ, luôn luôn, jangan pernah,
		selalu, कभी, हमेशा, أبدا, أبداً, دائما, دائماً,
		永远, 永遠, 绝不, 絕不, 绝对不, 絕對不, 千万, 禁止, 严禁, 始终, 始終, 一律, 总是, 以后都, 从现在起, 记住,
		絶対, 決して, 常に, 必ず, 今後, 절대, 항상, 반드시, 금지, 앞으로`,

	rule: `^ dont, ^ do not, please dont, please do not, but dont, but do not, and dont, and do not, just dont, so dont,
		also dont, lets not, we dont want, i dont want, i do not want, we do not want,
		you cant use, you cannot use, we cant use, we cannot use, you may not, must, shouldnt, should not, avoid,
		^ only, only use, only change, only touch, make sure, be sure, ensure, ^ keep, ^ leave, ^ stop, ^ no new, ^ no more,
		has to, have to stay, stick to, stick with, without changing, without breaking, without touching, is required,
		no uses, no toques, no cambies, no modifiques, no edites, no hagas, no agregues, no añadas, debe, debes, evita, asegúrate,
		não use, não mexa, não altere, não edite, não mude, deve, evite, ^ ne, nutilise, najoute, doit, il faut, évite,
		^ keine, ^ kein, ^ nicht, bitte nicht, bitte keine, muss, müssen, darf, dürfen, vermeide, ^ non, devi, moet, ^ geen,
		musi, sakın, ^ не, должен, должна, должно, обязательно, đừng, phải, jangan, harus, मत, يجب,
		不要, 不能, 不得, 不许, 不准, 不可以, 别改, 别动, 别用, 必须, 必須, 务必, 一定要, 只能, 确保, 確保, 保持, 避免,
		ないで, ないこと, ないように, てはいけ, てはだめ, なければな, べき, 지 마, 지마, 지 말, 해야, 안 돼, 안 됩`,

	choice: `instead, rather, prefer, should, lets, let us, go with, i want, we want, id like, i would like, need to, needs to,
		we need, dont need, no need, ^ use, ^ actually, ^ no, ^ not, ^ just, decided, switch to, go back, revert, remove, drop,
		rename, skip, for now, is fine, its fine, thats fine, we can, option, i think, sounds better, will do, get rid, getting rid,
		en lugar de, en vez de, prefiero, usa, quiero, mejor, em vez de, prefiro, quero, plutôt, au lieu de, préfère, utilise,
		je veux, statt, stattdessen, lieber, soll, sollte, verwende, nimm, invece, preferisco, liever, zamiast, yerine,
		вместо, лучше, используй, давай, нужно, надо, замість, thay vì,
		改用, 改成, 改为, 而不是, 应该, 應該, 采用, 使用, 还是用, 代わりに, ではなく, にして, にしよう, を使, 대신, 말고, 사용, 하자`,

	correction: `i meant, i mean, ^ oops, ^ correction, quise decir, quis dizer, je voulais dire, ich meinte, intendevo`,

	criteria: `acceptance, criteria, done when, definition of done, requirements, constraints, rules, verification,
		non goals, out of scope, decisions, criterios, requisitos, reglas, critérios, regras, critères, exigences, règles,
		akzeptanzkriterien, abnahmekriterien, anforderungen, regeln, criteri, requisiti, wymagania, критерии, требования, правила,
		验收, 驗收, 要求, 约束, 规则, 受け入れ, 完了条件, 要件, 制約, 완료 조건, 인수 조건, 요구사항, 제약`,

	work: `add, fix, implement, write, create, build, make, change, update, refactor, review, debug, investigate, migrate, port,
		remove, delete, rename, move, replace, upgrade, bump, optimize, optimise, document, explain, convert, support, test,
		can you, can we, could you, could we, would you, please,
		añade, agrega, arregla, corrige, implementa, escribe, adicione, corrija, ajoute, écris, füge, behebe, schreibe, aggiungi,
		correggi, добавь, исправь, напиши, сделай,
		添加, 增加, 修复, 修復, 实现, 實現, 重构, 修改, 追加, 修正, 実装, 作成, 추가, 수정, 구현`,

	courtesy: `hi, hello, hey, hiya, yo, morning, good morning, good afternoon, good evening, how are you, are you there,
		thanks, thank you, thx, ty, cheers, great, nice, cool, perfect, awesome, good, job, well done, looks, lgtm, works, sorry, bye,
		continue, go on, carry on, keep going, proceed, resume, next, try again, retry, ping, testing, ready, claude, codex, gemini,
		hola, buenos días, buenas, qué tal, gracias, continúa, continua, sigue, olá, oi, bom dia, obrigado, obrigada, bonjour, salut,
		ça va, merci, beaucoup, hallo, guten morgen, guten tag, danke, weiter, mach weiter, ciao, buongiorno, grazie, bedankt,
		cześć, dzięki, merhaba, teşekkürler, devam, привет, здравствуй, здравствуйте, спасибо, продолжай, дальше, привіт, дякую,
		xin chào, cảm ơn, halo, terima kasih, lanjut, नमस्ते, धन्यवाद, مرحبا, شكرا,
		你好, 您好, 在吗, 早上好, 谢谢, 謝謝, 继续, 繼續, こんにちは, おはようございます, おはよう, ありがとうございます, ありがとう,
		よろしく, 続けて, 続き, 안녕하세요, 안녕, 고마워, 감사합니다, 계속`,

	chat: `^ are you, ^ you there, ^ you around, ^ you awake, ^ anyone there, ^ anybody there, ^ is anyone, ^ is this thing on, how are you,
		how are things, hows it going, how is it going, hows your day, whats up, hope you are, hope youre, can you hear,
		who are you, what can you do, model are you, model is this, version are you, whats your name, got a minute, quick question,
		cómo estás, como estas, estás ahí, quién eres, tudo bem, como vai, comment vas tu, comment allez vous, tu es là, qui es tu,
		wie gehts, wie geht es dir, bist du da, wer bist du, come stai, come va, как дела, ты тут, ты здесь, кто ты,
		你是谁, 你好吗, 在不在, 什么模型, 元気, 잘 지내, 누구야`,

	assent: `yes, yeah, yep, yup, y, sure, ok, okay, agreed, correct, exactly, no, nope, nah, n, both, neither, do it, do that, go ahead,
		go for it, sounds good, sí, si, vale, dale, sim, não, oui, non, daccord, ja, nein, sì, nee, tak, evet, hayır, да, нет, так, ні,
		vâng, không, ya, tidak, हाँ, नहीं, نعم, لا,
		是的, 好的, 可以, 不用, 不是, 好, 是, 对, 行, はい, いいえ, うん, 네, 예, 응, 아니요, 아니`,

	resumption: `continue, go on, carry on, keep going, proceed, resume, try again, retry, continúa, continua, sigue, weiter, devam,
		продолжай, дальше, 继续, 続けて`,

	errand: `commit, push, pull, rebase, stash, amend, pr, pull request, git, status, commite, закоммить, запушь, коммит,
		提交, 推送, コミット, プッシュ, 커밋, 푸시`,

	padding: `a, an, the, this, that, these, those, it, its, and, then, now, all, everything, please, pls, can you, could you, lets, just,
		change, changes, my, our, up, to, for, of, on, so, very, much, a lot, there, today, again, first, work, open, create, make, draft,
		force, branch, main, origin, latest, current, staged, what we have, so far, with, message, me,
		por favor, esto, haz, isso, sil te plaît, bitte, das, und, et, пожалуйста, это, и,
		请, 請, 一下, 吧, 了, 并, 代码, これを, これ, して, ください, お願いします, 해 주세요, 해주세요, 해줘, 해`,

	finding: `because, root cause, the cause, caused by, turns out, turned out, the problem is, the problem was, the issue is, the issue was,
		the bug is, the bug was, the reason, culprit, i found, ive found, found that, found it, found the, discovered, note that, beware, gotcha,
		due to, comes from, still fails, still failing, still wrong, still broken, only works, only happens, ^ finding, ^ cause,
		porque, la causa, el problema es, resulta que, a causa, o problema é, parce que, la cause, le problème est, le problème vient,
		weil, ursache, das problem ist, liegt an, liegt daran, perché, omdat, ponieważ, çünkü, потому что, причина, оказалось, проблема в,
		因为, 因為, 原因, 发现, 發現, 问题在于, 问题是, 导致, 判明, 分かりました, わかりました, 때문, 원인, 발견`,

	abandoned: `i tried, ive tried, we tried, ^ tried, didnt work, did not work, wont work, will not work, didnt help, did not help,
		doesnt help, does not help, dead end, reverted, rolled back, backed out, gave up, i abandoned, ^ abandoned, ruled out, made it worse, no luck,
		not viable, had no effect, made no difference,
		intenté, probé, no funcionó, descarté, tentei, não funcionou, jai essayé, na pas marché, na pas fonctionné, abandonné,
		versucht, verworfen, nicht funktioniert, ho provato, пробовал, попробовал, не сработало, не помогло, откатил,
		尝试了, 尝试过, 试过, 試過, 行不通, 放弃, 回滚, 試しました, 試した, うまくいきません, 断念, 元に戻し, 시도했, 포기, 되돌렸`,

	intent: `^ let me, ^ now let me, ^ first let me, ^ ill, ^ now ill, ^ i will, ^ lets, ^ now lets, ^ i need to, ^ now i need,
		^ im going to, ^ checking, ^ reading, ^ looking, ^ running, ^ one moment, ^ working on it,
		^ voy a, ^ déjame, ^ vou, ^ je vais, ^ ich werde, ^ lass mich, ^ сейчас, 让我, 我来, 我先, 確認します, 見てみます, 겠습니다`,
}
