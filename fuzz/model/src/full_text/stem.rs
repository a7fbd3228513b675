// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The English stemmer of Snowball 3 ("Porter2").
//!
//! A rule mostly applies only to a suffix that lies in region 1, which starts after the first
//! consonant that follows a vowel, or in region 2, which is region 1 of region 1.

/// Whole words, each with its stem after the colon unless it is its own.
const EXCEPTIONS: &str = concat!(
    "skis:ski skies:sky idly:idl gently:gentl ugly:ugli early:earli only:onli ",
    "singly:singl sky news howe atlas cosmos bias andes", // spellchecker:disable-line
);
/// Region 1 starts after these.
const PREFIXES: &str = "gener commun arsen past univers later emerg organ inter"; // spellchecker:disable-line
/// Suffixes, each with its replacement after the colon unless it is just removed.
const STEP_2: &str = concat!(
    "tional:tion enci:ence anci:ance abli:able entli:ent izer:ize ization:ize ational:ate ",
    "ation:ate ator:ate alism:al aliti:al alli:al ousli:ous ousness:ous iveness:ive iviti:ive ",
    "biliti:ble bli:ble ogist:og ogi:og lessli:less li ",
    "fulness:ful fulli:ful", // spellchecker:disable-line
);
const STEP_3: &str = "tional:tion ational:ate alize:al icate:ic iciti:ic ical:ic ful ness ative"; // spellchecker:disable-line
const STEP_4: &str = "al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize ion"; // spellchecker:disable-line

pub fn stem(word: &str) -> String {
    if let Some((whole, stem)) = rules(EXCEPTIONS).find(|(whole, _)| *whole == word) {
        return if stem.is_empty() { whole } else { stem }.to_owned();
    }
    if word.chars().count() < 3 {
        return word.to_owned();
    }
    let (mut word, has_consonant_y) = Word::new(word.strip_prefix('\'').unwrap_or(word));
    word.plural();
    word.tense();
    word.last_y();
    word.derivation(STEP_2, word.region_1);
    word.derivation(STEP_3, word.region_1);
    word.derivation(STEP_4, word.region_2);
    word.last_letter();
    match has_consonant_y {
        true => word.text.replace('Y', "y"),
        false => word.text,
    }
}

fn rules(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    (table.split(' ')).map(|rule| rule.split_once(':').unwrap_or((rule, "")))
}

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter)
}

/// The end of the first consonant that follows a vowel, from `start` on.
fn region(text: &str, start: usize) -> usize {
    let letters = text[start..].char_indices();
    let mut rest = letters.skip_while(|it| !is_vowel(it.1));
    let consonant = rest.find(|it| !is_vowel(it.1));
    consonant.map_or(text.len(), |(at, letter)| start + at + letter.len_utf8())
}

fn ends_in_short_syllable(text: &str) -> bool {
    let last: Vec<_> = text.chars().rev().take(3).collect();
    let is_short = match last[..] {
        [end, vowel] => !is_vowel(end) && is_vowel(vowel),
        [end, vowel, start] => !"aeiouywxY".contains(end) && is_vowel(vowel) && !is_vowel(start),
        _ => false,
    };
    is_short || text.ends_with("past")
}

struct Word {
    /// A `y` that is a consonant is a capital here.
    text: String,
    region_1: usize,
    region_2: usize,
}

impl Word {
    fn new(word: &str) -> (Self, bool) {
        let mut text = String::new();
        for letter in word.chars() {
            let is_consonant = letter == 'y' && text.chars().next_back().is_none_or(is_vowel);
            text.push(if is_consonant { 'Y' } else { letter });
        }
        let prefix = PREFIXES.split(' ').find(|it| text.starts_with(it));
        let region_1 = prefix.map_or_else(|| region(&text, 0), str::len);
        let (region_2, is_marked) = (region(&text, region_1), text != word);
        let word = Self {
            text,
            region_1,
            region_2,
        };
        (word, is_marked)
    }

    /// The text before the longest suffix that a rule has, that suffix, and its replacement.
    fn longest(&self, table: &'static str) -> Option<(String, &'static str, &'static str)> {
        let fitting = rules(table).filter(|(suffix, _)| self.text.ends_with(suffix));
        let (suffix, new) = fitting.max_by_key(|(suffix, _)| suffix.len())?;
        Some((self.text.strip_suffix(suffix)?.to_owned(), suffix, new))
    }

    fn plural(&mut self) {
        if let Some((rest, ..)) = self.longest("' 's 's'") {
            self.text = rest;
        }
        let Some((rest, suffix, new)) = self.longest("sses:ss ied:i ies:i us:us ss:ss s") else {
            return;
        };
        match suffix {
            "s" if !rest.chars().rev().skip(1).any(is_vowel) => {}
            "ied" | "ies" if rest.chars().count() < 2 => self.text = [&*rest, "ie"].concat(),
            _ => self.text = [&*rest, new].concat(),
        }
    }

    fn tense(&mut self) {
        let Some((rest, suffix, _)) = self.longest("eed eedly ed edly ing ingly") else {
            return;
        };
        let is_lone_consonant = |it: &str| it.chars().count() == 1 && !it.contains(is_vowel);
        match (suffix, &*rest) {
            ("eed" | "eedly", "proc" | "exc" | "succ") => {}
            ("eed" | "eedly", _) if rest.len() < self.region_1 => {}
            ("eed" | "eedly", _) => self.text = [&*rest, "ee"].concat(),
            ("ing", "inn" | "out" | "cann" | "herr" | "earr" | "even") => {} // spellchecker:disable-line
            ("ing", _) if rest.strip_suffix('y').is_some_and(is_lone_consonant) => {
                self.text = format!("{}ie", &rest[..rest.len() - 1]);
            }
            _ if rest.contains(is_vowel) => self.mend(rest),
            _ => {}
        }
    }

    /// Tidies what is left of a participle: "hopp" becomes "hop", and "hop" becomes "hope".
    fn mend(&mut self, rest: String) {
        self.text = rest;
        if let Some((before, ..)) = self.longest("bb dd ff gg mm nn pp rr tt") {
            if !["a", "e", "o"].contains(&&*before) {
                self.text.pop();
            }
        } else if self.longest("at bl iz").is_some()
            || (self.text.len() == self.region_1 && ends_in_short_syllable(&self.text))
        {
            self.text.push('e');
        }
    }

    fn last_y(&mut self) {
        if let Some((rest, ..)) = self.longest("y Y")
            && rest.chars().count() > 1
            && !rest.ends_with(is_vowel)
        {
            self.text = [&*rest, "i"].concat();
        }
    }

    fn derivation(&mut self, table: &'static str, region: usize) {
        let Some((rest, suffix, new)) = self.longest(table) else {
            return;
        };
        let is_allowed = match suffix {
            "ogi" => rest.ends_with('l'),
            "li" => rest.ends_with(|it| "cdeghkmnrt".contains(it)),
            "ion" => rest.ends_with(['s', 't']),
            "ative" => rest.len() >= self.region_2, // spellchecker:disable-line
            _ => true,
        };
        if is_allowed && rest.len() >= region {
            self.text = [&*rest, new].concat();
        }
    }

    fn last_letter(&mut self) {
        let Some((rest, suffix, _)) = self.longest("e l") else {
            return;
        };
        let is_in_region_2 = rest.len() >= self.region_2;
        let is_dropped = match suffix {
            "l" => is_in_region_2 && rest.ends_with('l'),
            _ => is_in_region_2 || (rest.len() >= self.region_1 && !ends_in_short_syllable(&rest)),
        };
        if is_dropped {
            self.text = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_lose_their_endings() {
        let known = "cats:cat cat's:cat running:run hoping:hope added:add dying:die ties:tie \
            cries:cri agreed:agre happy:happi saying:say relational:relat generously:generous \
            hopefulness:hope adoption:adopt controlled:control skies:sky news:news cafés:café";
        for (word, right) in rules(known) {
            assert_eq!(stem(word), right);
        }
    }
}
