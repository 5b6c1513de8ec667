#!/bin/sh
# Sends a file of JSON Lines as one message, which the broker's max_payload bounds: produce-nats.sh FILE [CORPUS]
# The broker confirms a request with its sequence. It would not confirm `nats pub`.
reply=$(nats request --raw --no-templates --force-stdin "fq.${2:-default}.docs" <"${1:?name a file of JSON Lines}")
echo "$reply"
# nats succeeds even when nobody answers, or the answer is a refusal.
case $reply in '' | *'"error"'*) exit 1 ;; esac
