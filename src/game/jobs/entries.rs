//! Adds an entry to one of Bullfrog's archives: a `.DAT` of streams, and a `.TAB` that leads to them.
//!
//! The rows behind the last entry's have the length of the `.DAT`. The first of them becomes the new entry's.

use crate::game::model::{Error, NodeId, Tree};
use crate::game::workspace::Workspace;
use crate::{Level, pack};

const SIGNATURE: &[u8] = b"BULLFROG";

/// A row of the `.TAB`, whose numbers have the low byte first.
struct RowLayout {
    len: usize,
    offset_at: usize,
}

/// Levels have only an offset.
const BARE: RowLayout = RowLayout { len: 4, offset_at: 0 };

/// Textures have their unpacked length, an offset, and in 16 bits the number of the first of their group.
const DESCRIBED: RowLayout = RowLayout { len: 10, offset_at: 4 };

impl RowLayout {
    fn offsets(&self, table: &[u8]) -> Vec<usize> {
        let offset = |row: &[u8]| row[self.offset_at..].first_chunk().map(|&bytes| u32::from_le_bytes(bytes));
        table.chunks_exact(self.len).filter_map(offset).map(|offset| offset as usize).collect()
    }

    /// The number of the row behind the last entry's, if the table has this layout.
    fn first_spare_row(&self, table: &[u8], data_len: usize) -> Option<usize> {
        let offsets = self.offsets(table);
        let fits = table.len().is_multiple_of(self.len)
            && offsets.first() == Some(&SIGNATURE.len())
            && offsets.is_sorted();
        if fits && offsets.last() == Some(&data_len) {
            offsets.iter().position(|&offset| offset == data_len)
        } else {
            None
        }
    }
}

/// The `.TAB` with a row for a stream that is put behind the `data_len` bytes of the `.DAT`.
fn with_row(table: &[u8], data_len: usize, stream_len: usize, payload_len: usize) -> Option<Vec<u8>> {
    let find = |layout: RowLayout| Some((layout.first_spare_row(table, data_len)?, layout));
    let (number, layout) = [DESCRIBED, BARE].into_iter().find_map(find)?;
    let mut rows: Vec<_> = table.chunks(layout.len).map(<[u8]>::to_vec).collect();
    if number + 1 == rows.len() {
        rows.push(rows[number].clone());
    }
    let new_end = u32::try_from(data_len + stream_len).ok()?;
    for spare in &mut rows[number + 1..] {
        spare[layout.offset_at..][..4].copy_from_slice(&new_end.to_le_bytes());
    }
    if layout.len == DESCRIBED.len {
        rows[number][..4].copy_from_slice(&u32::try_from(payload_len).ok()?.to_le_bytes());
        rows[number][8..].copy_from_slice(&u16::try_from(number).ok()?.to_le_bytes());
    }
    Some(rows.concat())
}

fn table_of(tree: &Tree, archive: NodeId) -> Option<NodeId> {
    let wanted = tree[archive].path().with_extension("tab");
    let is_table = |id: &NodeId| tree[*id].path().as_os_str().eq_ignore_ascii_case(&wanted);
    tree[tree[archive].parent].children.iter().copied().find(is_table)
}

/// Packs `payload` as the archive's last entry is packed, and puts it behind that.
pub(super) fn add(
    workspace: &mut Workspace,
    archive: NodeId,
    payload: &[u8],
    level: Level,
) -> Result<(), Error> {
    let tree = &workspace.tree;
    let no_archive =
        || Error::refused("among files of streams, only Bullfrog's .DAT with its .TAB takes a new entry");
    let table = table_of(tree, archive).ok_or_else(no_archive)?;
    let last = tree[archive].children.last().and_then(|&id| tree[id].stream()).ok_or_else(no_archive)?;
    let files = workspace.walk().fetch([archive, table])?;
    let data = &files[&archive];
    if !data.starts_with(SIGNATURE) {
        return Err(no_archive());
    }
    let stream = pack(payload, &last.packing.pack_options().level(level))?;
    if stream.len() >= payload.len() {
        return Err(Error::refused("it does not shrink when it is packed, so the game could not load it"));
    }
    let rows = with_row(&files[&table], data.len(), stream.len(), payload.len()).ok_or_else(|| {
        Error::refused("the .TAB does not end with the length of its .DAT, so it takes no new row")
    })?;
    workspace.change([(archive, Some([&data[..], &stream].concat())), (table, Some(rows))].into());
    Ok(())
}

#[test]
fn a_table_with_spare_rows_keeps_its_length() {
    let table = |offsets: [u32; 5]| offsets.map(u32::to_le_bytes).concat();
    assert_eq!(with_row(&table([8, 50, 90, 90, 90]), 90, 30, 99), Some(table([8, 50, 90, 120, 120])));
    assert_eq!(with_row(&table([8, 50, 60, 70, 80]), 90, 30, 99), None);
}
