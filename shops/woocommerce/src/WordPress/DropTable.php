<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Drop;
use Flashgate\Plan;

/** The drops, which are also the queue of what flashgate must be told. A drop outlives its product, so that its sale is ended. */
final class DropTable
{
    private const SCHEMA = '1';
    private const SCHEMA_OPTION = 'flashgate_drops_schema';
    private const LOCK_SECONDS = 10;
    /** Each earlier drop costs a call whenever the present one is looked at. */
    private const MAX_EARLIER = 20;

    private function __construct(private readonly \wpdb $db, private readonly string $table)
    {
    }

    public static function open(): self
    {
        global $wpdb;
        $drops = new self($wpdb, "{$wpdb->prefix}flashgate_drops");
        if (get_option(self::SCHEMA_OPTION) !== self::SCHEMA) {
            $created = $wpdb->query($wpdb->prepare('CREATE TABLE IF NOT EXISTS %i (
                id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
                sale VARBINARY(64) NOT NULL UNIQUE,
                product_id BIGINT UNSIGNED NOT NULL,
                plan MEDIUMTEXT NOT NULL,
                ended TINYINT NOT NULL,
                declared VARCHAR(32) NOT NULL,
                due_at BIGINT NULL,
                KEY product_id (product_id),
                KEY due_at (due_at)
            )', $drops->table));
            if ($created !== false) {
                update_option(self::SCHEMA_OPTION, self::SCHEMA);
            }
        }
        return $drops;
    }

    public function find(?string $sale): ?Drop
    {
        return $sale === null ? null : $this->select('sale = %s', $sale)[0] ?? null;
    }

    public function latestOf(int $product): ?Drop
    {
        return $this->select('product_id = %d ORDER BY id DESC LIMIT 1', $product)[0] ?? null;
    }

    /** @return list<string> The sales of the product's last drops that flashgate has had. */
    public function salesOf(int $product, string $except = ''): array
    {
        $condition = "product_id = %d AND sale <> %s AND declared <> '' ORDER BY id DESC LIMIT %d";
        return array_column($this->select($condition, $product, $except, self::MAX_EARLIER), 'sale');
    }

    /** @return list<Drop> The newest that have not ended. */
    public function current(int $limit): array
    {
        return $this->select('due_at IS NOT NULL AND ended = 0 ORDER BY id DESC LIMIT %d', $limit);
    }

    /** The drop that has been due for longest. */
    public function nextDue(int $now): ?Drop
    {
        return $this->select('due_at <= %d ORDER BY due_at LIMIT 1', $now)[0] ?? null;
    }

    /** Stores a new drop, or another plan for one. */
    public function put(Drop $drop): void
    {
        $this->write(
            "INSERT INTO %i (sale, product_id, plan, ended, declared, due_at) VALUES (%s, %d, %s, 0, '', %d)
            ON DUPLICATE KEY UPDATE plan = VALUES(plan), due_at = VALUES(due_at)",
            $drop->sale,
            $drop->product,
            $drop->plan->toJson(),
            time(),
        );
    }

    public function end(int $product): void
    {
        $this->write('UPDATE %i SET ended = 1, due_at = %d WHERE product_id = %d AND ended = 0', time(), $product);
    }

    /** Stores what a look at flashgate has found. It leaves alone what the owner has changed meanwhile. */
    public function note(Drop $drop, ?int $dueAt): void
    {
        $update = 'UPDATE %i SET ended = GREATEST(ended, %d), declared = %s, due_at = NULLIF(%d, 0) WHERE sale = %s';
        $this->write($update, (int) $drop->ended, $drop->declared, $dueAt ?? 0, $drop->sale);
    }

    /**
     * Without it, a run that had read a drop before its end could declare the sale again after another had deleted it.
     *
     * @template T
     * @param callable(): T $work
     * @return ?T Null if another run keeps the drop.
     */
    public function alone(string $sale, callable $work): mixed
    {
        if (!$this->db->get_var($this->db->prepare('SELECT GET_LOCK(%s, %d)', $sale, self::LOCK_SECONDS))) {
            return null;
        }
        try {
            return $work();
        } finally {
            $this->db->query($this->db->prepare('SELECT RELEASE_LOCK(%s)', $sale));
        }
    }

    /** @return list<Drop> */
    private function select(string $condition, int|string ...$values): array
    {
        $rows = $this->db->get_results($this->db->prepare("SELECT * FROM %i WHERE $condition", $this->table, ...$values));
        $read = static fn (object $row): Drop
            => new Drop($row->sale, (int) $row->product_id, Plan::fromJson($row->plan), (bool) $row->ended, $row->declared);
        return array_map($read, $rows ?? []);
    }

    private function write(string $statement, int|string ...$values): void
    {
        if ($this->db->query($this->db->prepare($statement, $this->table, ...$values)) === false) {
            throw new \RuntimeException("The drop could not be stored: {$this->db->last_error}");
        }
    }
}
