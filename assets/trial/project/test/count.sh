[ "$(printf 'a\nb\n' | sh count.sh)" = 2 ]
