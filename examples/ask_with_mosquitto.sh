#!/bin/sh
# Asks Maya's assistant a question with Mosquitto's command-line clients, and prints the reply. Needs jq.
#
# sociobus run --hold --out RUN
# examples/ask_with_mosquitto.sh RUN "What is the code for the boathouse padlock?"
set -eu
login=$(sociobus invite "$1" "shell-$$" --knows maya-agent)
field() { printf '%s' "$login" | jq -r "$1"; }
connection="-h $(field .host) -p $(field .port) -u $(field .username) -P $(field .password) -q 1"
question=$(jq -cn --arg text "$2" '{kind: "question", body: {text: $text}}')

# -d reports the subscription, and nothing is sent before it: an inbox that nobody listens to stores nothing.
# Two connections cannot share a client id, so the publisher's gets a suffix.
stdbuf -oL mosquitto_sub $connection -i "$(field .client_id)" -t "$(field .inbox)" -C 1 -W 120 -d | while read -r line; do
  case $line in
    Subscribed*) mosquitto_pub $connection -i "$(field .client_id)-pub" -t "$(field '.outboxes["maya-agent"]')" -m "$question" ;;
    {*) printf '%s\n' "$line" | jq -r .body.text ;;
  esac
done
