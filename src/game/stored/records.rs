//! Writes the manifest of a tree.

use super::manifest::{Facts, VERSION, document};
use super::schema::{
    Document, FileRecord, GameKind, Name, PlainRecord, ReferenceRecord, StoredHolds, StreamRecord,
};
use crate::game::model::{Error, NodeId, ROOT, Reference, Role, Tree};

impl Facts {
    /// The text of a manifest.
    pub fn write(&self, tree: &Tree) -> Vec<u8> {
        let document = Document {
            version: VERSION,
            source: self.source.as_deref().map(Name::of),
            source_sha256: self.source_hash,
            kind: if tree.is_folder { GameKind::Folder } else { GameKind::Image },
            cue: self.cue.clone(),
            flat: tree.is_flat,
            folders: tree.folders.iter().map(|folder| Name::of(folder)).collect(),
            files: tree[ROOT].children.iter().filter_map(|&id| file(tree, id)).collect(),
            profile: self.profile.clone(),
            rules_sha256: self.rules,
            letters: self.letters.clone(),
            converted: self.converted.clone(),
        };
        text(&document)
    }

    /// An earlier manifest, with what these say of converted files.
    pub fn rewrite(&self, manifest: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(text(&Document {
            profile: self.profile.clone(),
            rules_sha256: self.rules,
            letters: self.letters.clone(),
            converted: self.converted.clone(),
            ..document(manifest)?
        }))
    }
}

fn text(document: &Document) -> Vec<u8> {
    let mut text = serde_json::to_vec_pretty(document).expect("every field can be written");
    text.push(b'\n');
    text
}

fn file(tree: &Tree, id: NodeId) -> Option<FileRecord> {
    let node = &tree[id];
    let Role::File { path, is_executable, copy } = &node.role else { return None };
    let held = tree.held_by(id);
    Some(FileRecord {
        path: Name::of(path),
        executable: *is_executable,
        bytes: node.len,
        sha256: node.hash,
        copy: node.asset.clone().or(copy.clone()),
        renamed_from: node.renamed_from.clone(),
        looks_like: node.looks_like.clone(),
        media: node.media_names.clone(),
        opened_as: node.bundle().map_or(node.media.clone(), |bundle| vec![bundle.id.into()]),
        index: node.index.map(|index| Name::of(tree[index].path())),
        streams: streams(tree, id),
        plain: held.iter().filter_map(|&piece| plain_file(tree, piece)).collect(),
        members: held.iter().filter_map(|&member| file(tree, member)).collect(),
    })
}

fn plain_file(tree: &Tree, id: NodeId) -> Option<PlainRecord> {
    let node = &tree[id];
    Some(PlainRecord {
        path: node.piece_path()?.into(),
        copy: node.asset.clone()?,
        renamed_from: node.renamed_from.clone(),
        looks_like: node.looks_like.clone(),
        bytes: node.len,
        sha256: node.hash,
    })
}

fn streams(tree: &Tree, host: NodeId) -> Vec<StreamRecord> {
    let mut records: Vec<_> = tree.held_by(host).into_iter().filter_map(|id| stream(tree, id)).collect();
    records.sort_by_key(|record| record.offset);
    records
}

fn stream(tree: &Tree, id: NodeId) -> Option<StreamRecord> {
    let node = &tree[id];
    let stream = node.stream()?;
    Some(StreamRecord {
        payload: node.asset.clone()?,
        renamed_from: node.renamed_from.clone(),
        path: stream.path.clone(),
        looks_like: node.looks_like.clone(),
        payload_bytes: node.len,
        payload_sha256: node.hash,
        offset: tree.offset(id),
        stream_bytes: stream.len,
        stream_sha256: stream.hash,
        room: stream.room,
        padding: stream.padding,
        settings: stream.packing.into(),
        possible_keys: stream.possible_keys.as_ref().map(|keys| keys.in_words.clone()),
        header_bytes: stream.header_bytes,
        references: stream.references.iter().map(|field| reference(tree, tree.holder(id), field)).collect(),
        opened_as: node.media.clone(),
        streams: streams(tree, id),
    })
}

fn reference(tree: &Tree, holder: NodeId, reference: &Reference) -> ReferenceRecord {
    let place = tree.outer(reference.place);
    let is_elsewhere = reference.encoding.is_some() && place.node != holder;
    ReferenceRecord {
        holds: StoredHolds::Quantity(reference.holds),
        file: is_elsewhere.then(|| Name::Text(tree.name(place.node))),
        at: place.at,
        encoding: reference.encoding,
        base: reference.base,
        align: reference.align,
        unit: reference.unit,
        suggested: reference.is_doubt,
    }
}
