//! A window partition that does not fit in memory, a chunk at a time.
//!
//! A chunk is loaded with as many neighbouring rows as its frames reach. Where a frame runs to the
//! partition's start or end, one partial aggregate stands for all the rows beyond those.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array};
use arrow::datatypes::Int32Type;

use super::aggregate::accumulator;
use super::window::{Sorted, Windowed, used_columns};
use crate::base::{Batch, Result, Stream, spread};
use crate::functions::aggregate::{Accumulator, Beyond};
use crate::plan::{Kind, Ranking};
use crate::runtime::Task;
use crate::storage::Piece;

/// What an aggregate's frames need of rows that are not loaded.
#[derive(Default)]
struct Partials {
    /// For each edge between pieces, the partial value over all the rows before it, or after it.
    before: Vec<ArrayRef>,
    after: Vec<ArrayRef>,
    /// The function's value, if each frame is the whole partition.
    whole: Option<ArrayRef>,
}

struct Partition {
    pieces: Vec<Piece>,
    /// The row at which each piece starts, and then the number of rows.
    starts: Vec<usize>,
    functions: Arc<[Windowed]>,
    partials: Vec<Partials>,
    /// For each function, its value in the last row so far, if it is a dense rank.
    last_ranks: Vec<i32>,
    task: Arc<Task>,
}

fn partials(own: &Windowed, pieces: &[Piece], task: &Task) -> Result<Partials> {
    let mut partials = Partials::default();
    let Kind::Aggregate { call, .. } = &own.function else { return Ok(partials) };
    let mut state = accumulator(call)?;
    let add = |state: &mut dyn Accumulator, piece: &Piece| {
        state.add(&task.check().and(piece.load())?.select(&own.args).columns, &vec![0; piece.rows], 1)
    };
    match own.window.edges {
        [None, None] => {
            pieces.iter().try_for_each(|piece| add(&mut *state, piece))?;
            partials.whole = Some(own.finished(state.finish(1))?);
        }
        [None, _] => {
            partials.before.push(state.finish(1));
            for (at, piece) in pieces.iter().enumerate() {
                state.merge(&partials.before[at..=at], &[0], 1).and_then(|()| add(&mut *state, piece))?;
                partials.before.push(state.finish(1));
            }
        }
        [_, None] => {
            partials.after.push(state.finish(1));
            for (at, piece) in pieces.iter().rev().enumerate() {
                add(&mut *state, piece).and_then(|()| state.merge(&partials.after[at..=at], &[0], 1))?;
                partials.after.push(state.finish(1));
            }
            partials.after.reverse();
        }
        _ => {}
    }
    Ok(partials)
}

/// Whether the function may need rows before, and rows after, those that are loaded.
fn needs_more(own: &Windowed, sorted: &Sorted, rows: &Range<usize>) -> [bool; 2] {
    let reach = match own.function {
        Kind::Ranking(Ranking::RowNumber | Ranking::Ntile(_)) => return [false; 2],
        Kind::Ranking(Ranking::DenseRank) => return [rows.start == 0, false],
        Kind::Ranking(Ranking::Rank | Ranking::PercentRank) => return [sorted.peers[0].end > rows.start, false],
        Kind::Ranking(Ranking::CumeDist) => return [false, sorted.peers[sorted.peers.len() - 1].start < rows.end],
        Kind::Ranking(Ranking::Offset { rows: offset, skips_nulls: false }) => {
            let moved = |row: usize| row.saturating_add_signed(offset as isize);
            vec![moved(rows.start), moved(rows.end)]
        }
        Kind::Ranking(_) => return [true; 2],
        _ => {
            let (frames, is_bounded) = (sorted.edges(own), own.window.edges.map(|edge| edge.is_some()));
            let bounded = frames.iter().zip(is_bounded).filter(|(_, is_bounded)| *is_bounded);
            bounded.flat_map(|(edges, _)| [edges[rows.start], edges[rows.end - 1]]).collect()
        }
    };
    [reach.contains(&0), reach.iter().any(|edge| *edge >= sorted.batch.rows)]
}

impl Partition {
    /// The functions' columns for the rows of some pieces. Where those need many neighbours, it takes on
    /// as many pieces more, so that no row is loaded often.
    fn compute(&mut self, own: &mut Range<usize>) -> Result<Batch> {
        let (mut margins, count) = ([1; 2], self.pieces.len());
        loop {
            let loaded = own.start.saturating_sub(margins[0])..count.min(own.end + margins[1]);
            let load = |piece: &Piece| used_columns(&self.task.check().and(piece.load())?, &self.functions);
            let batch = Batch::concat(&self.pieces[loaded.clone()].iter().map(load).collect::<Result<Vec<_>>>()?)?;
            let before = self.starts[loaded.start];
            let sorted = Sorted::new(&batch, &self.functions, Some((before, self.starts[count])))?;
            let rows = self.starts[own.start] - before..self.starts[own.end] - before;
            let needs: Vec<_> = self.functions.iter().map(|function| needs_more(function, &sorted, &rows)).collect();
            let can_grow = [loaded.start > 0, loaded.end < count];
            let grows = [0, 1].map(|side| can_grow[side] && needs.iter().any(|needs| needs[side]));
            if grows == [false; 2] {
                let columns = (0..self.functions.len()).map(|at| self.column(at, &sorted, &rows, &loaded));
                return Ok(Batch::new(columns.collect::<Result<_>>()?, rows.len()));
            }
            margins = [0, 1].map(|side| margins[side] * if grows[side] { 2 } else { 1 });
            own.end = own.end.max(own.start + margins[0].max(margins[1])).min(count);
        }
    }

    fn column(&mut self, at: usize, sorted: &Sorted, rows: &Range<usize>, loaded: &Range<usize>) -> Result<ArrayRef> {
        let (own, Partials { before, after, whole }) = (&self.functions[at], &self.partials[at]);
        if let Some(whole) = whole {
            return spread(whole, rows.len());
        }
        let beyond = Beyond { before: before.get(loaded.start).cloned(), after: after.get(loaded.end).cloned() };
        let column = sorted.column(own, &beyond, &self.task)?;
        if let Kind::Ranking(Ranking::DenseRank) = own.function {
            let ranks = column.as_primitive::<Int32Type>().values();
            let shift = rows.start.checked_sub(1).map_or(0, |last| self.last_ranks[at] - ranks[last]);
            self.last_ranks[at] = ranks[rows.end - 1] + shift;
            return Ok(Arc::new(Int32Array::from_iter_values(ranks[rows.clone()].iter().map(|rank| rank + shift))));
        }
        Ok(column.slice(rows.start, rows.len()))
    }
}

/// `room` is how many rows a chunk should have. No piece is empty.
pub fn window(pieces: Vec<Piece>, room: usize, functions: Arc<[Windowed]>, task: Arc<Task>) -> Result<Stream> {
    let mut starts = vec![0];
    pieces.iter().for_each(|piece| starts.push(starts[starts.len() - 1] + piece.rows));
    let partials = functions.iter().map(|own| partials(own, &pieces, &task)).collect::<Result<_>>()?;
    let mut partition = Partition { pieces, starts, last_ranks: vec![0; functions.len()], functions, partials, task };
    let mut next = 0;
    let chunks = std::iter::from_fn(move || {
        let Partition { starts, pieces, .. } = &partition;
        let mut own = next..starts.partition_point(|start| *start <= starts[next] + room).min(pieces.len());
        if own.is_empty() {
            return None;
        }
        let added = partition.compute(&mut own);
        next = own.end;
        Some(added.map(|added| super::window::beside(partition.pieces[own].to_vec(), added)))
    });
    Ok(Box::new(chunks.flat_map(|chunk| super::lazy(|| chunk))))
}
