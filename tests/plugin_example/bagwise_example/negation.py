"""A signal: a sentence with "not" or "never" between its entities may well deny its label."""

import re

NEGATION = re.compile(r"\b(not|never)\b", re.IGNORECASE)


class Negation:
    weight = 4.0
    """What a score of 1 adds to the log odds that the label is wrong, until decisions teach otherwise."""

    def judge(self, sentences, labels):
        """A score and a reason for each sentence with its label. A positive score speaks against the label."""
        for sentence, label in zip(sentences, labels):
            first, *_, last = sorted(sentence.mentions, key=lambda mention: mention.start)
            negation = NEGATION.search(sentence.text, first.end, last.start)
            if negation and label != "NA":
                yield 1.0, f"“{negation[0]}” stands between the two names."
            else:
                yield 0.0, ""


SIGNAL = Negation()
