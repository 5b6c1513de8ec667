#!/bin/sh
# Prints the best terms now, and whenever they change: subscribe-nats.sh [CORPUS]
# scores.terms has only changes; latest.terms is the stored subject behind it.
exec nats subscribe --raw --last "fq.${1:-default}.latest.terms"
