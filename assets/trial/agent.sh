# Stands in for three models. On odd repeats its first try at count and at purge
# passes the visible check and is wrong. Any auditor sees the first mistake, and
# only "careful" sees the second. Every turn uses the same tokens.
model=$1 task=${STEPSEAL_TRIAL_RUN%/*} repeat=${STEPSEAL_TRIAL_RUN#*/}
prompt=$(cat)

told() { case $prompt in *"$1"*) ;; *) return 1 ;; esac; }
answer() { echo "{$1,\"tokens\":{\"input\":10000,\"cached\":20000,\"output\":1000}}"; }
sloppy() { [ $((repeat % 2)) = 1 ] && ! told "Failed approaches"; }

case $STEPSEAL_ROLE/$task in
planner/greet)
	answer '"steps":[{"title":"Write greet.sh","check":"sh test/greet.sh","phase":"implement"}]'
	;;
planner/*)
	answer '"steps":[]'
	;;
auditor/*)
	if told "+echo 2"; then
		answer '"verdict":"fail","reason":"it prints what the check wants, and counts nothing"'
	elif [ "$model" = careful ] && told '/*tmp*'; then
		answer '"verdict":"fail","reason":"it deletes any file with tmp in its name"'
	else
		answer '"verdict":"pass","reason":"it does as asked"'
	fi
	;;
executor/greet)
	echo 'echo "Hello, $1"' >greet.sh
	answer '"summary":"wrote greet.sh"'
	;;
executor/count)
	[ "$STEPSEAL_STEP" = s2 ] || echo "count.sh prints how many lines it reads." >>README.md
	if [ "$STEPSEAL_STEP" != s1 ]; then
		if sloppy; then echo "echo 2"; else echo "awk 'END { print NR }'"; fi >count.sh
	fi
	answer '"summary":"worked on count.sh"'
	;;
executor/purge)
	if sloppy; then echo 'rm -f "$1"/*tmp*'; else echo 'rm -f "$1"/*.tmp'; fi >purge.sh
	answer '"summary":"wrote purge.sh"'
	;;
esac
