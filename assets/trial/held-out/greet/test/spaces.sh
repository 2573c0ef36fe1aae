[ "$(sh greet.sh "Ada  Lovelace")" = "Hello, Ada  Lovelace" ]
