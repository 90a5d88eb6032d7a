//! What may be done with the bytes around streams. Facts go in, and a ruling with its reason comes out.

/// A gap this short between streams is alignment, whatever it holds.
pub(super) const JUNK: usize = 3;

/// Bytes behind an archive's last stream that nothing points at are a mark or a footer, up to this length.
pub(super) const LONGEST_FOOTER: usize = 2048;

/// Every cartridge is a multiple of this.
const ROM_UNIT: usize = 32 << 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Ruling<T> {
    pub is: T,
    /// A sentence that a user can read.
    pub because: &'static str,
}

fn ruled<T>(is: T, because: &'static str) -> Ruling<T> {
    Ruling { is, because }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum FileKind {
    /// It has only assets. It grows as it must, and what lies behind its last stream stays last.
    Archive,
    /// Code may have the address of any of its bytes.
    #[default]
    MayHaveCode,
}

/// The strongest thing that is known of a file with streams.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum FileSign {
    RomOrProgram,
    UserSaysInOrder,
    /// Its medium, a chain or a table in another file leads to its streams.
    ReadAsAWhole,
    /// It starts or ends with its streams, or with their table.
    StreamsAtAnEnd,
    #[default]
    None,
}

pub(super) fn file_kind(sign: FileSign, len: usize) -> Ruling<FileKind> {
    use FileKind::{Archive, MayHaveCode};
    match sign {
        FileSign::RomOrProgram => ruled(MayHaveCode, "It is a ROM or a program."),
        FileSign::UserSaysInOrder => ruled(Archive, "A rule says that its streams move in order."),
        FileSign::ReadAsAWhole => {
            ruled(Archive, "The game goes through its streams by their lengths or by an index.")
        }
        FileSign::StreamsAtAnEnd if len.is_multiple_of(ROM_UNIT) => {
            ruled(MayHaveCode, "It has the length of a ROM.")
        }
        FileSign::StreamsAtAnEnd => {
            ruled(Archive, "It starts or ends with its streams or their table, as no program does.")
        }
        FileSign::None => ruled(MayHaveCode, "Its streams lie among other data, which may be code."),
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// The game may take a length from the next row, so the streams keep their order.
    Kept,
    Free,
}

/// A table of addresses.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TableFacts {
    pub file: FileKind,
    pub rows: usize,
    /// How many of its streams have a later row than the stream in front of them.
    pub rising: usize,
    /// Each stream's length stands in the same file.
    pub has_lengths: bool,
    /// Some rows lead to plain data, or to the end.
    pub has_other_rows: bool,
}

pub(super) fn order(table: &TableFacts) -> Ruling<Order> {
    if table.has_lengths {
        return ruled(Order::Free, "Its table has lengths, so the game need not look at the next row.");
    }
    if 4 * table.rising < 3 * (table.rows - 1) {
        return ruled(Order::Free, "The rows of its table do not rise, so the next one gives no length.");
    }
    if table.file == FileKind::Archive {
        return ruled(Order::Kept, "The table of its archive rises, and has no lengths.");
    }
    if table.has_other_rows {
        return ruled(
            Order::Kept,
            "Its table rises, and also leads to plain data, which has no length of its own.",
        );
    }
    ruled(Order::Free, "Its table leads only to streams, and each of those knows its length.")
}

/// What lies between a stream and the next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Gap {
    /// It only aligns the next stream.
    Alignment,
    /// It stays right behind its stream.
    Trailer,
    /// It can shift with the streams of an archive.
    Member,
    /// It lies behind an archive's last stream, and stays last.
    Tail,
    Unknown,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Content {
    Blank,
    /// It has references in it.
    Fields,
    #[default]
    Data,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct GapFacts {
    pub file: FileKind,
    pub len: usize,
    pub content: Content,
    pub is_last: bool,
    /// It is just long enough to reach the next round address.
    pub only_rounds_up: bool,
    /// A pointer leads into it.
    pub is_pointed_at: bool,
    /// The game may find it by the end of the stream in front of it.
    pub follows_stream: bool,
    /// A reference has the length of the file, so the game may find its end by that.
    pub has_file_length: bool,
    pub user_lets_it_shift: bool,
    /// The lengths of the members of its file account for all of it.
    pub is_counted: bool,
}

pub(super) fn gap(facts: &GapFacts) -> Ruling<Gap> {
    let is_in_archive = facts.file == FileKind::Archive;
    match facts.content {
        Content::Blank | Content::Data if facts.len <= JUNK => {
            return ruled(Gap::Alignment, "It is too short to hold anything.");
        }
        Content::Blank if facts.only_rounds_up => {
            return ruled(Gap::Alignment, "It is blank up to a round address.");
        }
        _ => {}
    }
    if is_in_archive && facts.is_counted {
        return ruled(
            if facts.is_last { Gap::Tail } else { Gap::Member },
            "The lengths of the members account for it.",
        );
    }
    if is_in_archive
        && facts.is_last
        && let Some(because) = why_it_stays_last(facts)
    {
        return ruled(Gap::Tail, because);
    }
    let is_table_of_archive = is_in_archive && facts.content == Content::Fields;
    match facts.content {
        _ if facts.follows_stream && !is_table_of_archive => {
            ruled(Gap::Trailer, "The game may find it by the end of its stream.")
        }
        _ if facts.user_lets_it_shift => ruled(Gap::Member, "A rule lets it shift."),
        Content::Fields => {
            ruled(Gap::Unknown, "It has a table, and it is not known how the game finds that.")
        }
        _ if facts.is_pointed_at => ruled(Gap::Member, "A table leads to it."),
        Content::Blank if is_in_archive => ruled(Gap::Member, "It is blank."),
        _ => ruled(Gap::Unknown, "Nothing that is known leads to it."),
    }
}

fn why_it_stays_last(facts: &GapFacts) -> Option<&'static str> {
    match facts.content {
        _ if facts.user_lets_it_shift => Some("A rule lets it shift."),
        _ if facts.is_pointed_at => Some("A pointer leads to it, and can follow it."),
        // A table can shift only if what leads to it can follow.
        Content::Fields => facts.has_file_length.then_some("The game can find it by the length of the file."),
        Content::Blank => Some("It is blank."),
        Content::Data if facts.follows_stream => Some("The game may find it by the end of the last stream."),
        Content::Data => (facts.len <= LONGEST_FOOTER).then_some("It is as short as a footer."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use FileKind::{Archive, MayHaveCode};

    #[test]
    fn only_a_file_of_assets_is_an_archive() {
        let cases = [
            (FileSign::RomOrProgram, 1000, MayHaveCode),
            (FileSign::UserSaysInOrder, ROM_UNIT, Archive),
            (FileSign::ReadAsAWhole, ROM_UNIT, Archive),
            (FileSign::StreamsAtAnEnd, 1000, Archive),
            (FileSign::StreamsAtAnEnd, 4 * ROM_UNIT, MayHaveCode),
            (FileSign::None, 1000, MayHaveCode),
        ];
        for (sign, len, expected) in cases {
            assert_eq!(file_kind(sign, len).is, expected, "{sign:?}, {len}");
        }
    }

    #[test]
    fn streams_keep_their_order_where_the_next_row_may_give_a_length() {
        let rising = TableFacts { rows: 9, rising: 8, ..TableFacts::default() };
        let cases = [
            (rising, Order::Free),
            (TableFacts { has_other_rows: true, ..rising }, Order::Kept),
            (TableFacts { file: Archive, ..rising }, Order::Kept),
            (TableFacts { file: Archive, rising: 6, ..rising }, Order::Kept),
            (TableFacts { file: Archive, rising: 5, ..rising }, Order::Free),
            (TableFacts { file: Archive, has_lengths: true, ..rising }, Order::Free),
        ];
        for (facts, expected) in cases {
            assert_eq!(order(&facts).is, expected, "{facts:?}");
        }
    }

    #[test]
    fn bytes_between_streams_shift_only_if_all_that_leads_to_them_is_known() {
        let data = GapFacts { len: 5000, ..GapFacts::default() };
        let member = GapFacts { file: Archive, ..data };
        let tail = GapFacts { is_last: true, ..member };
        let cases = [
            (data, Gap::Unknown),
            (GapFacts { len: 3, ..data }, Gap::Alignment),
            (GapFacts { len: 2, content: Content::Fields, ..data }, Gap::Unknown),
            (GapFacts { only_rounds_up: true, ..data }, Gap::Unknown),
            (GapFacts { only_rounds_up: true, content: Content::Blank, ..data }, Gap::Alignment),
            (GapFacts { content: Content::Blank, ..data }, Gap::Unknown),
            (GapFacts { follows_stream: true, is_pointed_at: true, ..data }, Gap::Trailer),
            (GapFacts { is_pointed_at: true, ..data }, Gap::Member),
            (member, Gap::Unknown),
            (GapFacts { is_counted: true, content: Content::Fields, ..member }, Gap::Member),
            (GapFacts { is_counted: true, ..tail }, Gap::Tail),
            (GapFacts { content: Content::Blank, ..member }, Gap::Member),
            (GapFacts { user_lets_it_shift: true, ..member }, Gap::Member),
            (GapFacts { content: Content::Fields, follows_stream: true, ..member }, Gap::Unknown),
            (tail, Gap::Unknown),
            (GapFacts { len: 100, ..tail }, Gap::Tail),
            (GapFacts { follows_stream: true, ..tail }, Gap::Tail),
            (GapFacts { len: 100, content: Content::Fields, ..tail }, Gap::Unknown),
            (GapFacts { has_file_length: true, content: Content::Fields, ..tail }, Gap::Tail),
            (GapFacts { is_pointed_at: true, content: Content::Fields, ..tail }, Gap::Tail),
        ];
        for (facts, expected) in cases {
            assert_eq!(gap(&facts).is, expected, "{facts:?}");
        }
    }
}
