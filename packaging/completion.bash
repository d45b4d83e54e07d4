# shellcheck shell=bash
# Completion for satrun. It reads the program's own help, so it knows every subcommand and option.

# Prints the words that may stand at the cursor; nothing where a file is wanted.
_satrun_words() {
    local program=${1/#\~\//$HOME/} current=$2 previous=$3 option=
    if ((COMP_CWORD == 1)); then
        "$program" --help | awk '/^  [a-z]/ { print $1 } END { print "--help --version" }'
        return
    fi
    # Bash splits --option=value into three words.
    [[ $previous == --* ]] && option=$previous
    [[ $previous == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    local help
    help=$(LC_ALL=C "$program" "${COMP_WORDS[1]}" --help)
    if [[ $current == -* ]]; then
        sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help"
    elif [[ $option && $help == *"  $option="* ]]; then
        awk -v lead="$option=" 'index($1, lead) == 1 && sub(/[^=]*=/, "", $1) && $1 ~ /^[a-z0-9|-]+$/ {
            gsub(/\|/, " ", $1); print $1 }' <<<"$help"
    else
        # The usage line lists forms between " | ". Its words in lower case are typed as they stand.
        sed -n '2{s/ *satrun [a-z]* \(\[OPTION[^]]*\] \)\?//; s/ | /\n/g; p}' <<<"$help" |
            awk -v at=$((COMP_CWORD - 1)) -v first="${COMP_WORDS[2]}" '
                $at ~ /^[a-z0-9|-]+$/ && (at == 1 || $1 == first) { gsub(/\|/, " ", $at); print $at }'
    fi
}

_satrun() {
    mapfile -t COMPREPLY < <(compgen -W "$(_satrun_words "$@" 2>/dev/null)" -- "$2")
}

complete -o default -F _satrun satrun
